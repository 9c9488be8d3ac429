"""What every shipped battery has: options read from the frame, and a service."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property
from typing import ClassVar, Generic, TypeVar

from gadfly_core import settings as user_settings
from gadfly_core._support.validation import Shape, checked
from gadfly_core.batteries.checking import require_kind
from gadfly_core.calls.pace import Pace
from gadfly_core.errors import BatteryError
from gadfly_core.frame import Frame
from gadfly_core.settings import Settings
from gadfly_core.types import Observation, Service


class Options(Shape):
    """A frame's `battery` object. Each battery adds its own keys."""

    kind: str


OptionsT = TypeVar("OptionsT", bound=Options)


class ShippedBattery(ABC, Generic[OptionsT]):
    """Checking has two halves. `inspect` needs no key, service or model, and `connect` does."""

    name: str
    concurrent: ClassVar[bool] = False
    options_shape: type[OptionsT]

    def __init__(self, settings: Settings | None = None) -> None:
        """Without `settings`, the user's default file is read when it is first needed."""
        if settings is not None:
            self.settings = settings

    @cached_property
    def settings(self) -> Settings:
        return user_settings.load()

    @cached_property
    def paces(self) -> dict[str, Pace]:
        """By service. They belong to the instance, so a limit holds from one run to the next."""
        return defaultdict(Pace)

    def options(self, frame: Frame) -> OptionsT:
        require_kind(self.name, frame)
        return checked(self.options_shape, frame.battery, BatteryError, "battery")

    def inspect(self, frame: Frame) -> None:
        """Refuse a frame for what it says."""
        self.options(frame)

    def check_cap(self, frame: Frame, max_output_tokens: int) -> None:
        """Refuse a cap under which every call would be an opening."""
        return

    def service(self, frame: Frame) -> Service:
        """Where the frame's calls go. This connects to nothing."""
        return Service(self.name)

    def request_extras(self, frame: Frame) -> Mapping[str, str]:
        """By input text as read: whatever else of the frame goes into the request.

        Frames share a call only where this is equal too, along with `battery` and `observe`.
        """
        return {}

    def connect(self, frame: Frame) -> None:
        """Read keys, question the service or load the model, once for many frames."""
        return

    def check(self, frame: Frame) -> None:
        """Raise BatteryError if the frame cannot be served. No scoring call is made."""
        self.inspect(frame)
        self.connect(frame)

    @abstractmethod
    def observe(self, frame: Frame, prompt: str, max_output_tokens: int) -> Observation:
        """Score one prompt. A failure is an opening."""
