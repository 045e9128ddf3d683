"""ReActNet, as we read its abstract: a compiled sequence of communication graphs."""
