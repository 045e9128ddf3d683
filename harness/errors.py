"""The error that a user is meant to read."""


class Refusal(Exception):
    """Bad input or a missing prerequisite. The message says what is wrong and what to do."""
