"""Cutting the lines that are not needed, and showing that every case still holds."""
