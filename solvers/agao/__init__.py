"""AGAO, as we read its abstract: attention over a plan decides its order and its budgets."""
