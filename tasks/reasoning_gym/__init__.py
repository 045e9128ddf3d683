"""Tasks made on the spot by the reasoning-gym library."""
