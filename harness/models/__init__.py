"""Calling a model, and accounting for every call."""
