#!/usr/bin/env bash
# Usage: results/rebuild.sh [NAME...]        (`make results` does the set-up first)
#
# Runs each experiment results/NAME/settings.yaml in experiments/results/NAME, going on where it
# stopped, and keeps its runs table, record and report here. Transcripts hold answers, so the report
# of a real suite is made from the table alone.
set -euo pipefail
cd "$(dirname "$0")/.."

[ $# -gt 0 ] || set -- $(for file in results/*/settings.yaml; do basename "$(dirname "$file")"; done)
for name in "$@"; do
  kept=results/$name
  work=experiments/results/$name
  cairn run "$kept/settings.yaml" --out "$work" --no-report
  cp "$work/runs.csv" "$work/experiment.yaml" "$work/provenance.json" "$kept"
  source=$kept/runs.csv
  if grep -q '^suite: smoke$' "$kept/settings.yaml"; then source=$work; fi
  trace=()
  if [ "$name" = simulated ]; then trace=(--trace branches-8x6); fi
  cairn report "$source" --out "$work/report" "${trace[@]}"
  cp "$work/report/summary.json" "$kept"
  # The simulated page is large, so its tables and figures are kept in its place.
  if [ "$name" = simulated ]; then
    mkdir -p "$kept/figures" "$kept/tables"
    cp "$work"/report/figures/*.png "$kept/figures"
    rm "$kept"/figures/*-cairn-[13].png
    cp "$work"/report/tables/*.md "$kept/tables"
  else
    cp "$work/report/report.html" "$kept"
  fi
done
