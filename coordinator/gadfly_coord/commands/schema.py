"""`schema`."""

import json

from gadfly_coord import options
from gadfly_coord.console import terminal
from gadfly_core.frame import schema


def command(as_json: bool = options.JSON) -> None:
    """Print the JSON Schema of a frame, for an editor to check and complete frames with.

    \b
    Example:
      gadfly schema > frame.schema.json
    """
    terminal.show(json.dumps(schema(), indent=None if as_json else 2))
