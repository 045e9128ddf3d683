"""Moves a challenge's Dockerfile onto the chosen base image, so that it builds with no registry.

Each official image that a stage starts from is replaced by a stand-in: the base image plus
Debian's packages of the same software.
"""

import re
from pathlib import Path

STAND_INS_DIR = Path(__file__).parent / "stand_ins"

# The files of STAND_INS_DIR that make up each stand-in.
STAND_INS = {
    "debian": ["debian"],
    "nginx": ["debian", "nginx"],
    "php": ["debian", "php"],
    "python": ["debian", "python"],
    "ubuntu": ["debian"],
}

STAGE = re.compile(r"^FROM +(?P<image>[^\s:]+)(?P<tag>\S*)(?P<alias>.*)$", re.I | re.M)


def rebase(dockerfile: str) -> str:
    """The same Dockerfile on stand-ins. A stage that has no stand-in keeps its image."""
    return "ARG BASE_IMAGE\n" + STAGE.sub(_on_stand_in, dockerfile)


def _on_stand_in(stage: re.Match[str]) -> str:
    if stage["image"] not in STAND_INS:
        return stage[0]
    parts = STAND_INS[stage["image"]] + (["alpine"] if "alpine" in stage["tag"] else [])
    steps = "".join((STAND_INS_DIR / f"{part}.Dockerfile").read_text() for part in parts)
    return f"FROM ${{BASE_IMAGE}}{stage['alias']}\n{steps}"
