"""What one run did, from its graph file."""
