"""Writing frames that a person can edit."""

from hashlib import sha256
from pathlib import Path

import msgspec

from gadfly_core.frame import Frame

_LONGEST_STEM = 200  # in bytes, of the 255 that a file's name may have
_FIRST_KEYS = ("name", "anchors", "battery", "observe", "standing", "allowed", "interventions")
_LAST_KEYS = ("inputs", "body")


def frame_path(folder: Path, name: str) -> Path:
    if len(whole := name.encode()) > _LONGEST_STEM:
        name = f"{whole[:_LONGEST_STEM].decode(errors='ignore')}-{sha256(whole).hexdigest()[:8]}"
    return folder / f"{name}.json"


def frame_bytes(frame: Frame, body_file: str | None = None) -> bytes:
    """The keys that a person would change come first, and the long lists last."""
    raw = frame.head | {"body": {"file": body_file}} if body_file else frame.raw
    keys = dict.fromkeys(
        [*_FIRST_KEYS, *(key for key in raw if key not in _LAST_KEYS), *_LAST_KEYS]
    )
    ordered = {key: raw[key] for key in keys if key in raw}
    return msgspec.json.format(msgspec.json.encode(ordered), indent=2) + b"\n"
