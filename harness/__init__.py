"""What every arm shares: the session loop, tools, sandboxes, clock and runner."""
