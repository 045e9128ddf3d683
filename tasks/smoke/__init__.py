"""Small generated tasks that need no download."""
