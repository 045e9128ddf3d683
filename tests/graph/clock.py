class Clock:
    """A clock that moves only when a test sets `now`."""

    def __init__(self):
        self.now = 1_800_000_000.0

    def __call__(self):
        return self.now
