"""Reads mathematical answers and compares them. All of it runs in the prover's process."""
