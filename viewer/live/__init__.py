"""The live page: an experiment in the browser, while it runs and afterwards."""
