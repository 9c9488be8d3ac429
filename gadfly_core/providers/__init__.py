"""The wires of chat models. Each turns a Request into JSON, and a reply into a Completion."""
