"""The files that a command keeps: records, frames and a sweep's folder."""
