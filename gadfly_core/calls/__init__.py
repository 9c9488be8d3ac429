"""Making calls to one service: the caller, its pace, and the HTTP transport."""
