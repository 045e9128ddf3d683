"""All that touches Inspect's private names."""
