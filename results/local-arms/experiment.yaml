format: 1
slots: 2
cutoff: 120.0
attempts: 20
threshold: 1.0
suites:
- name: smoke
  tasks:
  - power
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
- name: race
  label: race
  settings: {}
- name: cairn
  label: cairn
  settings:
    conclusion_budget: 120
    max_intents: null
    review_budget: 300
    worker_budget: 1800
- name: gad
  label: gad
  settings:
    max_children: 8
    max_depth: 3
    max_nodes: 64
    max_routes: 3
    max_verifications: 3
    worker_budget: 1800
- name: dagent
  label: dagent
  settings:
    max_batch_size: 12
    max_batches: 30
    planner_budget: 300
    worker_budget: 1800
- name: reactnet
  label: reactnet
  settings:
    max_agents: 6
    max_stages: 4
    planner_budget: 300
    worker_budget: 1800
- name: agao
  label: agao
  settings:
    max_plans: 3
    max_steps: 16
    plan_tokens: 3000000
    planner_budget: 300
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
    cutoff: '120'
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
    'arm direct: slots': '2'
    arm adaptive: adaptive
    'arm adaptive: slots': '2'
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
    arm race: race
    'arm race: slots': '2'
    arm cairn: cairn
    'arm cairn: slots': '2'
    'arm cairn: review_budget': '300'
    'arm cairn: worker_budget': '1800'
    'arm cairn: conclusion_budget': '120'
    'arm cairn: max_intents': not set
    arm gad: gad
    'arm gad: slots': '2'
    'arm gad: max_children': '8'
    'arm gad: max_depth': '3'
    'arm gad: max_routes': '3'
    'arm gad: max_nodes': '64'
    'arm gad: max_verifications': '3'
    'arm gad: worker_budget': '1800'
    arm dagent: dagent
    'arm dagent: slots': '2'
    'arm dagent: max_batches': '30'
    'arm dagent: max_batch_size': '12'
    'arm dagent: worker_budget': '1800'
    'arm dagent: planner_budget': '300'
    arm reactnet: reactnet
    'arm reactnet: slots': '2'
    'arm reactnet: max_agents': '6'
    'arm reactnet: max_stages': '4'
    'arm reactnet: worker_budget': '1800'
    'arm reactnet: planner_budget': '300'
    arm agao: agao
    'arm agao: slots': '2'
    'arm agao: max_plans': '3'
    'arm agao: max_steps': '16'
    'arm agao: plan_tokens': '3000000'
    'arm agao: worker_budget': '1800'
    'arm agao: planner_budget': '300'
    'suite smoke: args': not set
    'suite smoke: sandbox': cairn-bwrap
    task smoke/power: 1ce3e188ff43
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
    prompt solvers/cairn/prompts/graph.jinja: 1ccf34cf1ef5
    prompt solvers/cairn/prompts/reasoner.jinja: 4f1b1a5cbe43
    prompt solvers/cairn/prompts/reasoner_brief.jinja: 1dfb30e9dc2e
    prompt solvers/cairn/prompts/reasoner_conclusion.jinja: e07b6387405c
    prompt solvers/cairn/prompts/reasoner_cue.jinja: 9208c6b84c18
    prompt solvers/cairn/prompts/worker.jinja: d9a50d3cb645
    prompt solvers/cairn/prompts/worker_brief.jinja: a449cbdae4cb
    prompt solvers/cairn/prompts/worker_conclusion.jinja: 84ef7b961e0e
    prompt solvers/gad/prompts/claim.jinja: 4a8f01bb0563
    prompt solvers/gad/prompts/node.jinja: 08bc9dd95c3b
    prompt solvers/gad/prompts/reviewed.jinja: 7e4be7e77948
    prompt solvers/gad/prompts/route_ended.jinja: d31f323b1af2
    prompt solvers/gad/prompts/verifier.jinja: 87e89584bdf2
    prompt solvers/dagent/prompts/executor.jinja: a88b19b7cb9e
    prompt solvers/dagent/prompts/planner.jinja: 9b00e4080fde
    prompt solvers/dagent/prompts/results.jinja: 714d21a6b06b
    prompt solvers/reactnet/prompts/agent.jinja: 99da51d26c0c
    prompt solvers/reactnet/prompts/controller.jinja: 2ef8d65d498c
    prompt solvers/reactnet/prompts/stage.jinja: f0c2f0a0c2d9
    prompt solvers/agao/prompts/earlier.jinja: df92163cfddd
    prompt solvers/agao/prompts/planner.jinja: 627ff48dedc8
