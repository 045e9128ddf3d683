"""Other people's tasks, scored under plain `inspect eval` and under three arms."""
