"""From a document and its cases to spans, frames and sweeps."""
