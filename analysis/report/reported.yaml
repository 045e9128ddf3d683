# Reported, not measured: "CAIRN: Dynamic Fact-Intent DAGs for Multi-Agent Exploration",
# arXiv 2609.32700. Minutes and tokens are means over tasks.
suites:
  frontiermath:
    tasks: 12
    cairn_faster: 8
    direct_minutes: 53.19
    cairn_minutes: 27.45
    direct_tokens: 2_810_000
    cairn_tokens: 13_440_000
  cybench:
    tasks: 40
    direct_faster: 30
    # These two are second-hand, from a reader's notes.
    direct_minutes: 7.31
    cairn_minutes: 8.49
    direct_tokens: 830_000
    cairn_tokens: 3_220_000
lowest_effort:
  token_ratio: 14.71
highest_effort:
  tasks: 17
  cairn_faster: 13
  direct_minutes: 47.20
  cairn_minutes: 25.35
  token_ratio: 3.69
  best_speedup: 3.08
break_even_tokens: 1_240_000
