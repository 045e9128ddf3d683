"""Inspect's entry point: importing this registers our arms, suites, sandboxes and models.

Every Inspect start in an environment that has cairn pays for these imports, so the modules
named here import nothing heavy until they are used.
"""

from importlib import import_module

for _module in (
    "harness.models.local.provider",
    "harness.sandboxes.bwrap.provider",
    "harness.sandboxes.docker.provider",
    "harness.sandboxes.k8s.provider",
    "simulation.provider",
    "solvers.direct",
    "solvers.cairn.arm",
    "solvers.adaptive.arm",
    "solvers.race",
    "solvers.subagents.arm",
    "solvers.gad.arm",
    "solvers.dagent.arm",
    "solvers.reactnet.arm",
    "solvers.agao.arm",
    "tasks.cybench.suite",
    "tasks.frontiermath.suite",
    "tasks.problems.suite",
    "tasks.reasoning_gym.suite",
    "tasks.smoke.suite",
):
    import_module(f"..{_module}", __package__)
