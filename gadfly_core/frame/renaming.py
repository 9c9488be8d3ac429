"""Renaming whole words and phrases in one pass."""

import re
from collections import defaultdict
from collections.abc import Mapping
from functools import lru_cache

_WORD = re.compile(r"\w")
_FEW_KEYS = 8
_DEEPEST_BRANCH = 40  # each is a nested group, which `re` compiles by recursion


class Renamer:
    """Applies one map to any text, at a cost that hardly grows with the size of the map."""

    def __init__(self, mapping: Mapping[str, str]) -> None:
        self._mapping = dict(mapping)
        longest_first = sorted(filter(None, mapping), key=len, reverse=True)
        choices = _choices(longest_first, 0) if longest_first else "(?!)"
        self._pattern = re.compile(rf"(?<!\w){choices}(?!\w)", re.IGNORECASE)
        self._keys_by_fold: dict[str, list[str]] = defaultdict(list)
        for key in self._mapping:
            self._keys_by_fold[_fold(key)].append(key)

    def __call__(self, text: str) -> str:
        return self._pattern.sub(self._replacement, text)

    def keys_in(self, text: str) -> set[str]:
        """The keys that the pass over this text would replace."""
        return {self._key(found) for found in self._pattern.findall(text)}

    def _key(self, found: str) -> str:
        keys = self._keys_by_fold[_fold(found)]
        if len(keys) == 1:
            return keys[0]
        matching = (key for key in keys if re.fullmatch(re.escape(key), found, re.IGNORECASE))
        return next((key for key in keys if key.lower() == found.lower()), None) or next(matching)

    def _replacement(self, match: re.Match[str]) -> str:
        found = match[0]
        new = self._mapping[self._key(found)]
        if found.isupper() and sum(map(str.isalpha, found)) >= 2:
            return new.upper()
        return new[:1].upper() + new[1:] if found[0].isupper() else new


def _fold(text: str) -> str:
    """Equal for any two texts that match under re.IGNORECASE, which equates i, dotless i and İ."""
    return text.replace("İ", "i").lower().upper()


def renamer(mapping: Mapping[str, str]) -> Renamer:
    """A function that applies `mapping` as `rename` does, for use on many texts."""
    return _renamer(tuple(mapping.items()))


def rename(text: str, mapping: Mapping[str, str]) -> str:
    """Replace whole words and phrases, ignoring case and keeping capitals.

    The longest key wins, and replaced text is not read again, so two words can be swapped.
    """
    return renamer(mapping)(text)


@lru_cache(maxsize=64)
def _renamer(pairs: tuple[tuple[str, str], ...]) -> Renamer:
    return Renamer(dict(pairs))


def _choices(keys: list[str], at: int) -> str:
    """Alternatives for the keys from position `at`, grouped by letter so that few are tried."""
    if at == _DEEPEST_BRANCH or (at and len(keys) <= _FEW_KEYS):
        return "(?:" + "|".join(re.escape(key[at:]) + _edge("!", key[-1]) for key in keys) + ")"
    by_letter = defaultdict(list)
    for key in keys:
        by_letter[_fold(key[at : at + 1])].append(key)
    ended = by_letter.pop("", [])
    branches = [
        (_edge("<!", group[0][0]) if at == 0 else "")
        + f"[{re.escape(''.join({key[at] for key in group}))}]"
        + _choices(group, at + 1)
        for group in by_letter.values()
    ]
    return "(?:" + "|".join(branches + [_edge("!", key[-1]) for key in ended]) + ")"


def _edge(look: str, char: str) -> str:
    """A key's outer sign must not be part of a longer run of it: C++ is not in C+++."""
    return "" if _WORD.match(char) else f"(?{look}{re.escape(char)})"
