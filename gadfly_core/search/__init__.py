"""From a document and its cases to the lines that each answer rests on."""
