"""The settings of our sandboxes, as a task states them and a log records them."""

from pathlib import Path
from typing import Any, Self

from inspect_ai.util import ComposeConfig
from pydantic import BaseModel, model_validator

from .quota import Quota


class BwrapConfig(BaseModel, frozen=True, extra="forbid"):
    quota: Quota = Quota()
    python_packages: tuple[str, ...] = ()
    """Requirements for the sandbox's `python3`. They are installed once, and cached."""
    host_files: tuple[tuple[str, Path], ...] = ()
    """What a loop's agent needs of the host, read-only, each after its path in the sandbox."""


class DockerConfig(BaseModel, frozen=True, extra="forbid"):
    """Give one of `compose`, `dockerfile`, `image` and `python_packages`, or none for the base."""

    quota: Quota = Quota()
    compose: str | Path | ComposeConfig | None = None
    dockerfile: str | Path | None = None
    """Built with its own folder as the context."""
    image: str | None = None
    python_packages: tuple[str, ...] = ()
    """Requirements to install on the base image."""
    base_image: str | None = None
    """In place of `$CAIRN_BASE_IMAGE`. A Dockerfile gets it as the argument `BASE_IMAGE`."""
    host_files: tuple[tuple[str, Path], ...] = ()

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if sum(map(bool, (self.compose, self.dockerfile, self.image, self.python_packages))) > 1:
            raise ValueError("give only one of compose, dockerfile, image and python_packages")
        return self

    @classmethod
    def of(cls, config: Any) -> "DockerConfig":
        """The same sandbox as `config`, which is one of ours or what Inspect's `docker` takes."""
        match config:
            case DockerConfig():
                return config
            case BwrapConfig():
                return cls(**dict(config))
            case str() if Path(config).suffix not in (".yaml", ".yml"):
                return cls(dockerfile=config)
        return cls(compose=config)
