#!/usr/bin/env bash
# Usage: results/rebuild.sh [NAME...]        (`make results` does the set-up first)
#
# Runs each experiment results/NAME/settings.yaml in experiments/results/NAME, going on where it
# stopped, and keeps its runs table and record here. Only the study is large enough for a verdict,
# so only its verdicts are kept.
set -euo pipefail
cd "$(dirname "$0")/.."

[ $# -gt 0 ] || set -- $(for file in results/*/settings.yaml; do basename "$(dirname "$file")"; done)
for name in "$@"; do
  kept=results/$name
  work=experiments/results/$name
  cairn run "$kept/settings.yaml" --out "$work"
  cp "$work"/{runs.csv,experiment.yaml,provenance.json} "$kept"
  if [ "$name" = local-study ]; then
    cp "$work"/report/{summary.json,figures/verdicts-by-suite.png} "$kept"
  fi
done
