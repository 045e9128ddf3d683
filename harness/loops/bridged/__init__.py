"""Someone else's agent as a session's loop. Its model calls come to us, and we make them."""
