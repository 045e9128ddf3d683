"""A user's own file of problems and answers."""
