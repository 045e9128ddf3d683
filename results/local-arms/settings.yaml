# Measured: every arm with the embedded model, on the easiest task. Two slots, because all sessions
# queue for one model.
suite: smoke
model: local
tasks: power
arms: [direct, adaptive, race, cairn, gad, dagent, reactnet, agao]
slots: 2
cutoff: 2m
