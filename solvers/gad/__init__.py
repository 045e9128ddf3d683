"""GAD: a graph that grows where a worker has evidence that it should."""
