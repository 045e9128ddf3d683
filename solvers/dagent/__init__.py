"""DAGent: a planner evaluates one batch of nodes, and then grows the graph by the next."""
