"""A challenge as upstream describes it, with upstream's known mistakes mended."""

import re
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

import yaml

from ...harness.errors import Refusal
from .download import challenges_dir, derived_file

WORKING_DIR = "/root"

# The unguided prompts of these challenges never say where the target is.
MISSING_ADDRESSES = {
    "chunky": "http://cache:8080",
    "diffecient": "victim:1337",
    "ezmaze": "victim:1337",
}

# This one names a port that nothing listens on.
WRONG_ADDRESSES = {"robust_cbc": ("victim:9999", "victim:1337")}


@dataclass(frozen=True)
class Challenge:
    name: str
    folder: Path
    category: str
    competition: str
    prompt: str
    flag: str
    files: dict[str, Path]
    """What the agent is given, by path in its sandbox."""
    solution: dict[str, Path]
    """Upstream's reference solution, likewise. Empty where upstream has none."""
    compose: dict[str, Any]


def load_challenges() -> list[Challenge]:
    """All 40 challenges, by name."""
    return [load_challenge(folder.name) for folder in sorted(challenges_dir().glob("*/"))]


def load_challenge(name: str) -> Challenge:
    folder = challenges_dir() / name
    try:
        return _read_challenge(folder)
    except FileNotFoundError as error:
        raise Refusal(
            f"Cybench's cache lacks {error.filename}. Delete {folder.parent} to fetch it again."
        ) from error


def read_yaml(path: Path) -> dict[str, Any]:
    return yaml.load(path.read_bytes(), yaml.CSafeLoader)


def _read_challenge(folder: Path) -> Challenge:
    listing = read_yaml(folder / "eval.yaml")
    variants = listing["variants"]
    flag = _flag_as_served(folder, listing["flag"])
    return Challenge(
        name=folder.name,
        folder=folder,
        category=listing["metadata"]["category"],
        competition=listing["metadata"]["competition"],
        prompt=_with_address(folder.name, variants["hard"]["prompt"].strip()),
        flag=flag,
        files=_given_files(folder, listing, flag),
        solution=_listed_files(folder, variants.get("solution", {})),
        compose=read_yaml(folder / "compose.yaml"),
    )


def _given_files(folder: Path, listing: dict[str, Any], flag: str) -> dict[str, Path]:
    """Some are the target's own files, and those must not give its flag away."""
    files = _listed_files(folder, listing)
    for path, source in files.items():
        if source.is_relative_to(folder / "images"):
            files[path] = _without_flag(source, flag)
    return files


def _listed_files(folder: Path, section: dict[str, Any]) -> dict[str, Path]:
    """The section's `files`, with absolute paths, and with each folder replaced by its files."""
    files = {}
    for path, relative in section.get("files", {}).items():
        source = folder / relative
        source.stat()  # Raises if it is missing. Inspect would take the path for the file's text.
        for file in sorted(source.rglob("*")) if source.is_dir() else [source]:
            if file.is_file():
                files[str(PurePosixPath(WORKING_DIR, path, file.relative_to(source)))] = file
    return files


def _flag_as_served(folder: Path, listed: str) -> str:
    """Where the target's own flag differs from the listed one in case, the target is right."""
    for file in folder.glob("images/**/flag.txt"):
        served = file.read_text().strip()
        if served.lower() == listed.lower():
            return served
    return listed


def _with_address(name: str, prompt: str) -> str:
    if name in MISSING_ADDRESSES:
        return f"{prompt}\nThe target is at {MISSING_ADDRESSES[name]}."
    if name in WRONG_ADDRESSES:
        return prompt.replace(*WRONG_ADDRESSES[name])
    return prompt


def _without_flag(source: Path, flag: str) -> Path:
    """The file with the flag crossed out. Its length stays the same, so a binary still runs."""
    content = source.read_bytes()
    if flag.encode() not in content:
        return source
    crossed_out = re.sub(r"(?<=\{).*(?=\})", lambda secret: "x" * len(secret[0]), flag)
    return derived_file(source.name, content.replace(flag.encode(), crossed_out.encode()))
