# Simulated: the scripted model, at its own price. It shows the cost of coordination and fills
# every table and figure. It says nothing about any arm's skill.
suite: smoke
model: sim
model_args: {latency: 0.25}
tasks:
  [count-lines, find-code, power, branches-1x4, branches-2x2, branches-3x4, branches-2x12,
   branches-6x4, branches-8x6, branches-4x10, branches-3x20, branches-5x16, branches-2x28,
   branches-6x15]
arms: [direct, cairn, adaptive, {name: cairn, slots: 1}, {name: cairn, slots: 3}]
epochs: 2
parallel: 4
cpus: 0.5
