"""Where a schedule's calls are made."""
