"""Reading what users bring: settings, tables, tasks and arms."""
