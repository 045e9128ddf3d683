"""The graph service and the live page."""
