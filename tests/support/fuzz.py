"""Strategies that spoil a good file."""

import copy

from hypothesis import strategies as st

json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=4),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner),
    max_leaves=3,
)


@st.composite
def damaged(draw, data):
    """The bytes, with one stretch of them replaced."""
    start = draw(st.integers(0, len(data)))
    end = draw(st.integers(start, start + 20) | st.just(len(data)))
    return data[:start] + draw(st.binary(max_size=4)) + data[end:]


def places_in(value, path=()):
    if isinstance(value, dict | list):
        for step in value if isinstance(value, dict) else range(1):
            yield (*path, step)
            yield from places_in(value[step], (*path, step))


def with_value(document, place, value):
    holder = changed = copy.deepcopy(document)
    for step in place[:-1]:
        holder = holder[step]
    holder[place[-1]] = value
    return changed
