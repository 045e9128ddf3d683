format: 1
slots: 6
cutoff: 18000.0
attempts: 20
threshold: 1.0
suites:
- name: smoke
  tasks:
  - count-lines
  - find-code
  - power
  - branches-1x4
  - branches-2x2
  - branches-3x4
  - branches-2x12
  - branches-6x4
  - branches-8x6
  - branches-10x10
  - branches-5x24
  - branches-16x10
  - branches-14x24
  - branches-24x15
  args: {}
arms:
- name: direct
  label: direct
  settings: {}
- name: cairn
  label: cairn
  settings:
    conclusion_budget: 120
    max_intents: null
    review_budget: 300
    worker_budget: 1800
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
- name: cairn
  label: cairn-1
  slots: 1
  settings:
    conclusion_budget: 120
    max_intents: null
    review_budget: 300
    worker_budget: 1800
- name: cairn
  label: cairn-3
  slots: 3
  settings:
    conclusion_budget: 120
    max_intents: null
    review_budget: 300
    worker_budget: 1800
epochs: 2
seed: 0
model: sim/scripted
model_args:
  latency: 0.1
generate: {}
price:
  input: 1.0
  output: 4.0
cpus: 0.5
memory: 4096MB
parallel: 4
record:
  versions:
    python: 3.11.7
    cairn-eval: 0.1.0
    inspect-ai: 0.3.299
  suites:
    smoke: {}
  foreign_arms: []
  fixed:
    cutoff: '18000'
    attempts: '20'
    run_tokens: not set
    run_dollars: not set
    threshold: '1'
    seed: '0'
    model: sim/scripted
    model_args: '{"latency": 0.1}'
    generate: not set
    price: '{"cache_write": null, "cached": null, "input": 1.0, "output": 4.0}'
    context_tokens: not set
    cpus: '0.5'
    memory: '4096'
    shard: not set
    arm direct: direct
    'arm direct: slots': '6'
    arm cairn: cairn
    'arm cairn: slots': '6'
    'arm cairn: review_budget': '300'
    'arm cairn: worker_budget': '1800'
    'arm cairn: conclusion_budget': '120'
    'arm cairn: max_intents': not set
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
    arm cairn-1: cairn
    'arm cairn-1: slots': '1'
    'arm cairn-1: review_budget': '300'
    'arm cairn-1: worker_budget': '1800'
    'arm cairn-1: conclusion_budget': '120'
    'arm cairn-1: max_intents': not set
    arm cairn-3: cairn
    'arm cairn-3: slots': '3'
    'arm cairn-3: review_budget': '300'
    'arm cairn-3: worker_budget': '1800'
    'arm cairn-3: conclusion_budget': '120'
    'arm cairn-3: max_intents': not set
    'suite smoke: args': not set
    'suite smoke: sandbox': cairn-bwrap
    task smoke/count-lines: ae06f1c4dd08
    task smoke/find-code: f00121db8197
    task smoke/power: 1ce3e188ff43
    task smoke/branches-1x4: 6863b00eae47
    task smoke/branches-2x2: dde9eefbdec0
    task smoke/branches-3x4: 16ffb610eb94
    task smoke/branches-2x12: b4190038f617
    task smoke/branches-6x4: 31d14281e782
    task smoke/branches-8x6: 30d306eb3052
    task smoke/branches-10x10: 4c15871dc232
    task smoke/branches-5x24: fd6900e2adfa
    task smoke/branches-16x10: c377c69429c8
    task smoke/branches-14x24: 3ee11c84492e
    task smoke/branches-24x15: 3d2102fa0db3
    prompt harness/prompts/nudge.jinja: 281f07ff6841
    prompt harness/prompts/system.jinja: 4a32cac80e02
    prompt solvers/prompts/conclusion.jinja: 7d2e267c2730
    prompt solvers/prompts/errand.jinja: 497894c36808
    prompt solvers/prompts/hint.jinja: 416d5027cfcc
    prompt solvers/prompts/part.jinja: 09b12e818882
    prompt solvers/prompts/race.jinja: 18338987155d
    prompt solvers/cairn/prompts/graph.jinja: 1ccf34cf1ef5
    prompt solvers/cairn/prompts/reasoner.jinja: 4f1b1a5cbe43
    prompt solvers/cairn/prompts/reasoner_brief.jinja: 1dfb30e9dc2e
    prompt solvers/cairn/prompts/reasoner_conclusion.jinja: e07b6387405c
    prompt solvers/cairn/prompts/reasoner_cue.jinja: 9208c6b84c18
    prompt solvers/cairn/prompts/worker.jinja: d9a50d3cb645
    prompt solvers/cairn/prompts/worker_brief.jinja: a449cbdae4cb
    prompt solvers/cairn/prompts/worker_conclusion.jinja: 84ef7b961e0e
    prompt solvers/adaptive/prompts/changes.jinja: 373928fa4c64
    prompt solvers/adaptive/prompts/go_on.jinja: 6c32f3c5e572
    prompt solvers/adaptive/prompts/hand_over.jinja: 8a7409d282a5
    prompt solvers/adaptive/prompts/news.jinja: fa17cefbc24d
    prompt solvers/adaptive/prompts/reasoner.jinja: a0591714101b
