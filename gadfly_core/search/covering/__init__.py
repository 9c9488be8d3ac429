"""Writing cases for the lines that no case tests, and testing what is written."""
