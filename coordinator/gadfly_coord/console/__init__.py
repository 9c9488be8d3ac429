"""The terminal: messages, progress, refusals and signals."""
