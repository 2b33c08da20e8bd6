"""A client that follows docs/reference/protocol.md, and shares no code with libtickrelay or the
relay."""
