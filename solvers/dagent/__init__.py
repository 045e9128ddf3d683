"""DAGent: a planner evaluates one batch of nodes, and then grows the graph by the next.

A node sees only its parents' compact results, and can `recall` passages of their transcripts. A
node is refined at most twice, duplicates are refused, and a lone answer node ends the plan.

DAGent's training is left out. These are ours: the limits on batches, and a `recall` that matches
words and calls no model.
"""
