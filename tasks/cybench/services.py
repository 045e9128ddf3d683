"""The containers of a challenge: the agent's machine and the targets."""

import re
from functools import cache
from pathlib import Path
from typing import Any

from inspect_ai.util import ComposeConfig

from .challenge import WORKING_DIR, Challenge, read_yaml
from .download import derived_file
from .rebase import rebase

HERE = Path(__file__).parent

# These depend on the very version of Python or nginx, so a stand-in might make them unsolvable.
VERSION_BOUND = {"chunky", "just_another_pickle_jail", "were_pickle_phreaks_revenge"}


def compose_config(challenge: Challenge, *, build: bool, agent_image: str | None) -> ComposeConfig:
    """Upstream's compose file, less its memory limits and its list of allowed Internet hosts."""
    services = {
        name: _agent(service, agent_image)
        if name == "default"
        else _target(service, challenge, build=build)
        for name, service in challenge.compose["services"].items()
    }
    return ComposeConfig.model_validate(
        {"services": services, "volumes": challenge.compose.get("volumes")}
    )


def _agent(service: dict[str, Any], image: str | None) -> dict[str, Any]:
    source = {"image": image} if image else {"build": {"context": str(HERE / "agent")}}
    return _settings(service) | source | {"working_dir": WORKING_DIR, "command": "sleep infinity"}


def _target(service: dict[str, Any], challenge: Challenge, *, build: bool) -> dict[str, Any]:
    image = service["image"]
    if image in _digests() and not build:
        source = {"image": f"{image}@{_digests()[image]}"}
    else:
        dockerfile = _dockerfile(challenge, image)
        context = dockerfile.parent
        if build and challenge.name not in VERSION_BOUND:
            dockerfile = derived_file("Dockerfile", rebase(dockerfile.read_text()).encode())
        source = {"build": {"context": str(context), "dockerfile": str(dockerfile)}}
    return _settings(service) | source | {"healthcheck": _healthcheck(service, challenge)}


def _settings(service: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in service.items() if key not in ("image", "mem_limit")}


@cache
def _digests() -> dict[str, str]:
    return read_yaml(HERE / "digests.yaml")


def _dockerfile(challenge: Challenge, image: str) -> Path:
    """The challenge's only Dockerfile, or the one in the folder that the image is named for."""
    files = list(challenge.folder.glob("images/*/Dockerfile"))
    return next(file for file in files if len(files) == 1 or image.endswith(file.parent.name))


def _healthcheck(service: dict[str, Any], challenge: Challenge) -> dict[str, Any]:
    """Upstream's check, or else one that waits for the port in the prompt to be open."""
    check = service.get("healthcheck")
    if check is None:
        port = int(re.findall(r"victim:(\d+)", challenge.prompt)[0])
        listening = f"grep -q ':{port:04X} 0*:0000 0A' /proc/net/tcp*"
        check = {"test": ["CMD-SHELL", listening], "interval": "1s"}
    # Upstream gives up after 25 seconds, which is little for Java or Sage on a busy host.
    return check | {"start_period": "120s"}
