"""What turns a session's prompts and tools into work."""
