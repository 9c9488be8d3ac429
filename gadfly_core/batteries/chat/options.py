"""What a frame may say to the chat battery."""

from typing import Literal

from gadfly_core.batteries.base import Options
from gadfly_core.batteries.http import Effort, LoopbackURL, Name, Temperature, Timeout
from gadfly_core.labellers.json_label import Output


class ChatOptions(Options):
    url: LoopbackURL
    model: Name | None = None
    timeout: Timeout = 120
    temperature: Temperature | None = None
    reasoning: Effort | None = None
    bodyRole: Literal["user", "system"] = "user"
    output: Output | None = None
