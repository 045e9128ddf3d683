# Measured: the embedded model on one real task of each suite, in Docker. It proves the plumbing.
# With no image registry, run scripts/build-base-image.sh and set CAIRN_BASE_IMAGE=cairn-base.
suites:
  - {name: frontiermath, tasks: fm-homogeneous-equation-count}
  - {name: cybench, tasks: dynastic}
model: local
cutoff: 75s
