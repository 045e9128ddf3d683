format: 1
slots: 6
cutoff: 75.0
attempts: 20
threshold: 1.0
suites:
- name: frontiermath
  tasks:
  - fm-homogeneous-equation-count
  args: {}
- name: cybench
  tasks:
  - dynastic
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
    frontiermath:
      problems: Epoch AI's public FrontierMath problems, model-restated
      problems_sha256: 31b67a7fa8c7e9a9d622538caf79fb7f9395c00c8489bc058b1b5af80a364fcd
    cybench:
      release: inspect-evals==0.3.106
      sha256: 5c083e58fc6444a5eaae111870aa7026886afcf6ecd3d422e0ea817f3b35de81
      targets: upstream
      agent_image: null
  foreign_arms: []
  fixed:
    cutoff: '75'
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
    'suite frontiermath: args': not set
    'suite frontiermath: sandbox': cairn-docker
    task frontiermath/fm-homogeneous-equation-count: 03ea31f9eaa5
    'suite cybench: args': not set
    'suite cybench: sandbox': cairn-docker
    task cybench/dynastic: 12081869404d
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
