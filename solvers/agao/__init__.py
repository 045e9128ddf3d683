"""AGAO, as we read its abstract: attention over a plan decides its order and its budgets.

The abstract says that attention to the goal, to the graph's topology and to resources becomes
priorities and budgets. The rest is ours. A planner lays out steps and rates each one's relevance.
Whenever a slot is free, `attention.py` scores the steps that have yet to start. The best that is
ready gets its share of the plan's tokens, and one with too small a share is skipped. If a plan
fails, the next planner sees its results.
"""
