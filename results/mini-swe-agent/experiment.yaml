format: 2
slots: 6
cutoff: 240.0
attempts: 20
lives: 20
suites:
- name: smoke
  tasks:
  - power
  scoring: checked
  args: {}
arms:
- name: direct
  label: direct
  loop: mini-swe-agent
  settings:
    single_session: false
- name: cairn
  label: cairn
  loop: mini-swe-agent
  settings:
    conclusion_budget: 120
    max_intents: null
    review_budget: 300
    worker_budget: 1800
epochs: 1
seed: 0
until_decided: false
model: local/HuggingFaceTB/SmolLM3-3B
model_args: {}
generate: {}
cpus: 2.0
memory: 4096MB
disk: 10240MB
parallel: 1
record:
  suites:
    smoke: {}
  foreign_arms: []
  roles:
    direct:
      direct: local/HuggingFaceTB/SmolLM3-3B
    cairn:
      reasoner: local/HuggingFaceTB/SmolLM3-3B
      worker: local/HuggingFaceTB/SmolLM3-3B
  fixed:
    cutoff: '240'
    attempts: '20'
    lives: '20'
    run_tokens: not set
    run_dollars: not set
    seed: '0'
    model: local/HuggingFaceTB/SmolLM3-3B
    model_args: not set
    generate: not set
    price: not set
    context_tokens: not set
    cpus: '2'
    memory: '4096'
    disk: '10240'
    shard: not set
    arm direct: direct on mini-swe-agent
    'arm direct: slots': '6'
    the lives of a run, which are at least the most slots of any arm: '20'
    'arm direct: single_session': 'false'
    arm cairn: cairn on mini-swe-agent
    'arm cairn: slots': '6'
    'arm cairn: review_budget': '300'
    'arm cairn: worker_budget': '1800'
    'arm cairn: conclusion_budget': '120'
    'arm cairn: max_intents': not set
    'suite smoke: args': not set
    'suite smoke: scoring': checked
    threshold: '1'
    score_range: '[0.0, 1.0]'
    'suite smoke: sandbox': cairn-bwrap
    task smoke/power: 1ce3e188ff43
    prompt harness/prompts/repeating.jinja: d76bb7e67912
    prompt harness/prompts/so_far.jinja: fee35e38a8d2
    prompt harness/prompts/system.jinja: b488204678b2
    prompt harness/loops/prompts/nudge.jinja: 0f01967bdae1
    prompt solvers/prompts/hint.jinja: 416d5027cfcc
    prompt solvers/team/prompts/anew.jinja: 567cae58f8b3
    prompt solvers/team/prompts/conclusion.jinja: 7d2e267c2730
    prompt solvers/team/prompts/errand.jinja: 497894c36808
    prompt solvers/team/prompts/finding.jinja: 3c656d75c265
    prompt solvers/team/prompts/part.jinja: 09b12e818882
    prompt solvers/cairn/prompts/graph.jinja: 58d5e80d1b4e
    prompt solvers/cairn/prompts/reasoner.jinja: 09e8925f07ac
    prompt solvers/cairn/prompts/reasoner_brief.jinja: 73c6d245ffb8
    prompt solvers/cairn/prompts/reasoner_conclusion.jinja: e07b6387405c
    prompt solvers/cairn/prompts/worker.jinja: 1c0416cb1030
    prompt solvers/cairn/prompts/worker_brief.jinja: a449cbdae4cb
    prompt solvers/cairn/prompts/worker_conclusion.jinja: 84ef7b961e0e
  designs:
  - pairs: 1
    until_decided: false
  models:
    local/HuggingFaceTB/SmolLM3-3B:
      name: local/HuggingFaceTB/SmolLM3-3B
      address: null
      price: null
