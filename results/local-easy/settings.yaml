# Measured: what `adaptive` costs beside Direct on easy tasks, with the embedded model.
suite: smoke
model: local
tasks: [power, power-2, power-3, power-4, count-lines, count-lines-2, count-lines-3, count-lines-4]
arms: [direct, adaptive]
cutoff: 45s
