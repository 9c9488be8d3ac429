"""How much of the replies a page has room for."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from gadfly_core.search.finds import Sample

_ROOM = 8_000_000  # bytes, for all of a page's replies
_MOST_REPLIES, _LONGEST, _SHORTEST = 3, 20_000, 300


class Room(NamedTuple):
    """How many replies to show of each prompt, and how many characters of each."""

    replies: int
    characters: int

    @staticmethod
    def for_(groups: Iterable[Sequence[Sample]]) -> "Room":
        """As a page fills, it first shows fewer replies, and then shorter ones."""
        sizes = [[_size(one) for one in distinct(group)] for group in groups]
        room = Room(_MOST_REPLIES, _LONGEST)
        while room.characters > _SHORTEST and room._taken(sizes) > _ROOM:
            fewer = room._replace(replies=room.replies - 1)
            room = fewer if fewer.replies else Room(1, room.characters * 4 // 5)
        return room

    def chosen(self, group: Sequence[Sample]) -> list[Sample]:
        return distinct(group)[: self.replies]

    def fitted(self, text: str) -> str:
        """Its start and its end, where a decision is most often found."""
        if (over := len(text) - self.characters) <= 0:
            return text
        head = self.characters * 2 // 3
        gap = f"\n[… {over:,} characters left out here. The records have them all …]\n"
        return text[:head] + gap + text[head + over :]

    def _taken(self, sizes: list[list[tuple[int, int]]]) -> float:
        shown = (size for group in sizes for size in group[: self.replies])
        return sum(size * min(1, self.characters / length) for length, size in shown if length)


def distinct(group: Sequence[Sample]) -> list[Sample]:
    return list({(one.label, said(one)): one for one in group}.values())


def said(reply: Sample) -> str:
    return "\n".join([reply.text, *(f"{one.name}({one.arguments})" for one in reply.tool_calls)])


def _size(reply: Sample) -> tuple[int, int]:
    """Its characters, and its bytes once it is escaped."""
    text = said(reply) + reply.reason
    return len(text), len(text.encode(errors="replace")) + 4 * sum(map(text.count, "\"'<>&"))
