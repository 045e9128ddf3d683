"""A run's record: its events, and the row that they add up to. It imports nothing of Inspect."""
