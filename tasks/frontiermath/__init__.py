"""The public FrontierMath problems."""
