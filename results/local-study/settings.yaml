# Measured. README.md has the questions, which were fixed before any of these runs.
suite:
  name: reasoning-gym
  generator: [products, leg_counting, lcm, basic_arithmetic]
  difficulty: 1
  seed: 2028
  count: 8
  width: [1, 2]
model: local
arms: [direct, cairn, adaptive]
cutoff: 2m
