"""The report's figures. Each function returns a `Picture` that holds a Matplotlib figure."""
