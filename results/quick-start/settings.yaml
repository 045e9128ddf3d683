# Measured. This is what `make run` does.
suite: smoke
