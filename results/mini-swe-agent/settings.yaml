# Measured. mini-swe-agent is the loop of every session, with the embedded model.
suite: smoke
tasks: [power]
model: local
loop: mini-swe-agent
cutoff: 4m
