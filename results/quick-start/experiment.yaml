format: 1
slots: 6
cutoff: 180.0
attempts: 20
threshold: 1.0
suites:
- name: smoke
  tasks:
  - count-lines
  - power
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
    cutoff: '180'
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
    arm cairn: cairn
    'arm cairn: slots': '6'
    'arm cairn: review_budget': '300'
    'arm cairn: worker_budget': '1800'
    'arm cairn: conclusion_budget': '120'
    'arm cairn: max_intents': not set
    'suite smoke: args': not set
    'suite smoke: sandbox': cairn-bwrap
    task smoke/count-lines: ae06f1c4dd08
    task smoke/power: 1ce3e188ff43
    prompt harness/prompts/nudge.jinja: 281f07ff6841
    prompt harness/prompts/system.jinja: 4a32cac80e02
    prompt solvers/adaptive/prompts/changes.jinja: 66c0081badd5
    prompt solvers/adaptive/prompts/go_on.jinja: 6c32f3c5e572
    prompt solvers/adaptive/prompts/hand_over.jinja: 8a7409d282a5
    prompt solvers/adaptive/prompts/news.jinja: fa17cefbc24d
    prompt solvers/adaptive/prompts/reasoner.jinja: 2a7298b7626b
    prompt solvers/agao/prompts/earlier.jinja: df92163cfddd
    prompt solvers/agao/prompts/planner.jinja: 627ff48dedc8
    prompt solvers/cairn/prompts/graph.jinja: 1ccf34cf1ef5
    prompt solvers/cairn/prompts/reasoner.jinja: 4f1b1a5cbe43
    prompt solvers/cairn/prompts/reasoner_brief.jinja: 1dfb30e9dc2e
    prompt solvers/cairn/prompts/reasoner_conclusion.jinja: e07b6387405c
    prompt solvers/cairn/prompts/reasoner_cue.jinja: 9208c6b84c18
    prompt solvers/cairn/prompts/worker.jinja: d9a50d3cb645
    prompt solvers/cairn/prompts/worker_brief.jinja: a449cbdae4cb
    prompt solvers/cairn/prompts/worker_conclusion.jinja: 84ef7b961e0e
    prompt solvers/dagent/prompts/executor.jinja: a88b19b7cb9e
    prompt solvers/dagent/prompts/planner.jinja: 9b00e4080fde
    prompt solvers/dagent/prompts/results.jinja: 714d21a6b06b
    prompt solvers/gad/prompts/claim.jinja: 4a8f01bb0563
    prompt solvers/gad/prompts/node.jinja: 08bc9dd95c3b
    prompt solvers/gad/prompts/reviewed.jinja: 7e4be7e77948
    prompt solvers/gad/prompts/route_ended.jinja: d31f323b1af2
    prompt solvers/gad/prompts/verifier.jinja: 87e89584bdf2
    prompt solvers/prompts/conclusion.jinja: 7d2e267c2730
    prompt solvers/prompts/errand.jinja: 497894c36808
    prompt solvers/prompts/hint.jinja: 416d5027cfcc
    prompt solvers/prompts/part.jinja: 09b12e818882
    prompt solvers/prompts/race.jinja: 18338987155d
    prompt solvers/reactnet/prompts/agent.jinja: 99da51d26c0c
    prompt solvers/reactnet/prompts/controller.jinja: 2ef8d65d498c
    prompt solvers/reactnet/prompts/stage.jinja: f0c2f0a0c2d9
