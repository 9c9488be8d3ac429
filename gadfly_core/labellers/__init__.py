"""Turning a reply into a label."""
