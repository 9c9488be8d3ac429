"""gadfly-coord: the commands, the worker pool and the records file."""
