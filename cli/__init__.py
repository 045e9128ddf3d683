"""The `cairn` command: parses, calls, prints."""
