"""GAD: a graph that grows where a worker has evidence that it should.

A root agent starts on the whole task. To decompose, a node drafts subtasks and cites a command
whose output it has seen. A result counts once it has passed its own checks and a review by a
separate session. A failure goes back to the same conversation for repair.

We had only a summary of the paper. These are ours: the values of the limits, searching results by
shared words, and letting a node keep its whole conversation. There are no actions to abandon or
yield. The root is told to verify before it submits, but like any session it can submit at once.
"""
