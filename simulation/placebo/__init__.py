"""The placebo benchmark: scripted worlds in which the truth is that no arm solves more."""
