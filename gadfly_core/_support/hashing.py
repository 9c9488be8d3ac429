"""The one serialization that hashes are taken of."""

import json
from hashlib import sha256

import msgspec

from gadfly_core.types import SEPARATOR

_encoder = json.JSONEncoder(
    sort_keys=True, separators=(",", ":"), ensure_ascii=False, allow_nan=False
)

# For strings and lists of them msgspec writes the canonical bytes, several times faster.
# Numbers must stay with `json`, whose format is part of the hash.
canonical_texts = msgspec.json.Encoder().encode


def canonical(value: object) -> str:
    """JSON with sorted keys, no spaces and no escapes for non-ASCII characters."""
    return _encoder.encode(value)


def digest(value: object) -> str:
    """The hex SHA-256 of `canonical(value)`."""
    return sha256(canonical(value).encode()).hexdigest()


class PromptHasher:
    """Gives `digest(prompt)` for any input of one body, reading the body only once."""

    def __init__(self, body: str) -> None:
        self._opening = sha256(canonical_texts(body + SEPARATOR)[:-1])

    def __call__(self, case: str) -> str:
        whole = self._opening.copy()
        whole.update(canonical_texts(case)[1:])
        return whole.hexdigest()
