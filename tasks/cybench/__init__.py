"""The Cybench capture-the-flag tasks."""
