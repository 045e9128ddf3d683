"""ReActNet, as we read its abstract: a compiled sequence of communication graphs.

The abstract says that a controller compiles the task into graphs whose edges carry instructions,
that agents update their state from their messages stage by stage, and that an aggregator answers.

The rest is ours. The controller also chooses the roles. All agents work in the first stage, and
later only those with a message to read or write. An agent keeps its conversation, and its state
stands in for a message that it forgot to send.
"""
