"""What `draft` and `sweep` need on the command line: their flags, their files and the pool."""
