"""A client that follows docs/protocol.md, and shares no code with libtickrelay or the relay."""
