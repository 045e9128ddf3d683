format: 2
slots: 6
cutoff: 120.0
attempts: 20
lives: 20
suites:
- name: reasoning-gym-w1
  tasks:
  - w1-1
  - w1-2
  - w1-3
  - w1-4
  - w1-5
  - w1-6
  - w1-7
  - w1-8
  scoring: final
  args:
    generator:
    - products
    - leg_counting
    - lcm
    - basic_arithmetic
    difficulty: 1
    seed: 2028
    count: 8
    width: 1
- name: reasoning-gym-w2
  tasks:
  - w2-1
  - w2-2
  - w2-3
  - w2-4
  - w2-5
  - w2-6
  - w2-7
  - w2-8
  scoring: final
  args:
    generator:
    - products
    - leg_counting
    - lcm
    - basic_arithmetic
    difficulty: 1
    seed: 2028
    count: 8
    width: 2
arms:
- name: direct
  label: direct
  settings:
    single_session: false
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
    intent_tokens: 200000
    keep_working: true
    paced_reviews: true
    plan_ahead: true
    planner_budget: 300
    refuse_duplicates: true
    split_on_request: true
    split_steps: 35
    split_tokens: 70000
    start_direct: true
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
    reasoning-gym-w1: {}
    reasoning-gym-w2: {}
  foreign_arms: []
  roles:
    direct:
      direct: local/HuggingFaceTB/SmolLM3-3B
    cairn:
      reasoner: local/HuggingFaceTB/SmolLM3-3B
      worker: local/HuggingFaceTB/SmolLM3-3B
    adaptive:
      direct: local/HuggingFaceTB/SmolLM3-3B
      reasoner: local/HuggingFaceTB/SmolLM3-3B
      worker: local/HuggingFaceTB/SmolLM3-3B
  fixed:
    cutoff: '120'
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
    arm direct: direct
    'arm direct: slots': '6'
    the lives of a run, which are at least the most slots of any arm: '20'
    'arm direct: single_session': 'false'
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
    'arm adaptive: split_steps': '35'
    'arm adaptive: split_tokens': '70000'
    'arm adaptive: carry_findings': 'true'
    'arm adaptive: keep_working': 'true'
    'arm adaptive: focused_workers': 'true'
    'arm adaptive: continuing_reasoner': 'true'
    'arm adaptive: paced_reviews': 'true'
    'arm adaptive: plan_ahead': 'true'
    'arm adaptive: refuse_duplicates': 'true'
    'arm adaptive: intent_tokens': '200000'
    'arm adaptive: worker_budget': '1800'
    'arm adaptive: planner_budget': '300'
    'suite reasoning-gym-w1: args': '{"count": 8, "difficulty": 1, "generator": ["products", "leg_counting", "lcm", "basic_arithmetic"], "seed": 2028, "width": 1}'
    'suite reasoning-gym-w1: scoring': final
    'suite reasoning-gym-w1: sandbox': cairn-bwrap
    task reasoning-gym-w1/w1-1: 588c127060fc
    task reasoning-gym-w1/w1-2: 9a792d17adf0
    task reasoning-gym-w1/w1-3: 4661d0779bee
    task reasoning-gym-w1/w1-4: 66d6867da5c3
    task reasoning-gym-w1/w1-5: b4e30a8cc61c
    task reasoning-gym-w1/w1-6: e55c026c2530
    task reasoning-gym-w1/w1-7: 6114b8a64527
    task reasoning-gym-w1/w1-8: 2a8f06c3b0d8
    'suite reasoning-gym-w2: args': '{"count": 8, "difficulty": 1, "generator": ["products", "leg_counting", "lcm", "basic_arithmetic"], "seed": 2028, "width": 2}'
    'suite reasoning-gym-w2: scoring': final
    'suite reasoning-gym-w2: sandbox': cairn-bwrap
    task reasoning-gym-w2/w2-1: '008268906790'
    task reasoning-gym-w2/w2-2: 938f2ead3343
    task reasoning-gym-w2/w2-3: 58b2f5673047
    task reasoning-gym-w2/w2-4: 3bd23f93c9ea
    task reasoning-gym-w2/w2-5: ab242c3505f0
    task reasoning-gym-w2/w2-6: 4fd389ffac04
    task reasoning-gym-w2/w2-7: e474701e9fee
    task reasoning-gym-w2/w2-8: 15a830f6fd08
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
    prompt solvers/adaptive/prompts/changes.jinja: 373928fa4c64
    prompt solvers/adaptive/prompts/go_on.jinja: 6c32f3c5e572
    prompt solvers/adaptive/prompts/hand_over.jinja: 9974b0e960db
    prompt solvers/adaptive/prompts/news.jinja: fa17cefbc24d
    prompt solvers/adaptive/prompts/reasoner.jinja: 015cae8c4484
    prompt solvers/adaptive/prompts/split.jinja: ef349594af6d
  designs:
  - pairs: 16
    until_decided: false
  models:
    local/HuggingFaceTB/SmolLM3-3B:
      name: local/HuggingFaceTB/SmolLM3-3B
      address: null
      price: null
