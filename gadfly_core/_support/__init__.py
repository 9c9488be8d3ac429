"""Plumbing that knows nothing of the method: files, hashes, limits and phrases."""
