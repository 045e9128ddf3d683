"""Checking answers."""
