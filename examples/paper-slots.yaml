# The CAIRN paper's concurrency study (its Figure 8): one problem, at 1, 3 and 6 slots.
# The paper calls its problem fm-02 and doesn't say which that is, so this runs all twelve.
# Choose one with --tasks.
suite: frontiermath
model: openai-api/zai/glm-5.1-highspeed
arms:
  - {name: cairn, slots: 1}
  - {name: cairn, slots: 3}
  - {name: cairn, slots: 6}
cutoff: 5h
attempts: unlimited
