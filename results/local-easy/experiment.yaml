format: 1
slots: 6
cutoff: 45.0
attempts: 20
threshold: 1.0
suites:
- name: smoke
  tasks:
  - power
  - power-2
  - power-3
  - power-4
  - count-lines
  - count-lines-2
  - count-lines-3
  - count-lines-4
  args: {}
arms:
- name: direct
  label: direct
  settings: {}
- name: adaptive
  label: adaptive
  settings:
    carry_findings: true
    continuing_reasoner: true
    focused_workers: true
    intent_tokens: 500000
    keep_working: true
    paced_reviews: true
    plan_ahead: true
    planner_budget: 300
    refuse_duplicates: true
    split_on_request: true
    split_tokens: 100000
    start_direct: true
    worker_budget: 1800
epochs: 1
seed: 0
model: local/HuggingFaceTB/SmolLM3-3B
model_args: {}
generate: {}
cpus: 2.0
memory: 4096MB
parallel: 1
record:
  versions:
    python: 3.11.7
    cairn-eval: 0.1.0
    inspect-ai: 0.3.299
  suites:
    smoke: {}
  foreign_arms: []
  fixed:
    cutoff: '45'
    attempts: '20'
    run_tokens: not set
    run_dollars: not set
    threshold: '1'
    seed: '0'
    model: local/HuggingFaceTB/SmolLM3-3B
    model_args: not set
    generate: not set
    price: not set
    context_tokens: not set
    cpus: '2'
    memory: '4096'
    shard: not set
    arm direct: direct
    'arm direct: slots': '6'
    arm adaptive: adaptive
    'arm adaptive: slots': '6'
    'arm adaptive: start_direct': 'true'
    'arm adaptive: split_on_request': 'true'
    'arm adaptive: split_tokens': '100000'
    'arm adaptive: carry_findings': 'true'
    'arm adaptive: keep_working': 'true'
    'arm adaptive: focused_workers': 'true'
    'arm adaptive: continuing_reasoner': 'true'
    'arm adaptive: paced_reviews': 'true'
    'arm adaptive: plan_ahead': 'true'
    'arm adaptive: refuse_duplicates': 'true'
    'arm adaptive: intent_tokens': '500000'
    'arm adaptive: worker_budget': '1800'
    'arm adaptive: planner_budget': '300'
    'suite smoke: args': not set
    'suite smoke: sandbox': cairn-bwrap
    task smoke/power: 1ce3e188ff43
    task smoke/power-2: f02866025c1a
    task smoke/power-3: 125f49a9faf6
    task smoke/power-4: c69140c7cde4
    task smoke/count-lines: ae06f1c4dd08
    task smoke/count-lines-2: affb30c584f1
    task smoke/count-lines-3: 072e11041a65
    task smoke/count-lines-4: 032e311b137a
    prompt harness/prompts/nudge.jinja: 281f07ff6841
    prompt harness/prompts/system.jinja: 4a32cac80e02
    prompt solvers/prompts/conclusion.jinja: 7d2e267c2730
    prompt solvers/prompts/errand.jinja: 497894c36808
    prompt solvers/prompts/hint.jinja: 416d5027cfcc
    prompt solvers/prompts/part.jinja: 09b12e818882
    prompt solvers/prompts/race.jinja: 18338987155d
    prompt solvers/adaptive/prompts/changes.jinja: 373928fa4c64
    prompt solvers/adaptive/prompts/go_on.jinja: 6c32f3c5e572
    prompt solvers/adaptive/prompts/hand_over.jinja: 8a7409d282a5
    prompt solvers/adaptive/prompts/news.jinja: fa17cefbc24d
    prompt solvers/adaptive/prompts/reasoner.jinja: a0591714101b
