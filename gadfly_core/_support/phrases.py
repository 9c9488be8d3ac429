"""Counts and lists, as they read in a sentence."""

from collections.abc import Sequence


def counted(number: int, noun: str) -> str:
    """Such as "1 frame" or "1,200 calls"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(names: Sequence[str], most: int = 6, mark: str = "`", last: str = "and") -> str:
    """Such as "`a`, `b` and `c`", with a count in place of a long tail."""
    shown = [f"{mark}{name}{mark}" for name in names[:most]]
    if len(names) > most:
        shown.append(f"{len(names) - most:,} more")
    return f" {last} ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def points(share: float) -> str:
    """A change in a rate, such as "30 points" for 0.3."""
    return f"{share * 100:.3g} points"


def money(dollars: float) -> str:
    """To the cent, or with two figures however small."""
    if dollars >= 0.1 or not dollars:
        return f"${dollars:,.2f}"
    exponent = int(f"{dollars:.1e}".partition("e")[2])
    return f"${dollars:.{1 - exponent}f}"
