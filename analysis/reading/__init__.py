"""Reading runs tables and experiment folders."""
