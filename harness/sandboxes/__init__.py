"""The isolated places where agents work."""
