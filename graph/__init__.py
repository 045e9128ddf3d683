"""The fact-intent graph on SQLite."""
