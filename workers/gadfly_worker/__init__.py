"""gadfly-worker: the process that makes the calls to one service."""
