"""The part of the Compose format that can run in isolation. Any other key is refused by name."""

import graphlib
import re
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from docker.errors import DockerException
from docker.utils import parse_bytes
from inspect_ai.util import ComposeConfig
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from ..errors import Refusal
from ..inputs.documents import read_document
from ..quantities import parse_duration

_VARIABLE = re.compile(r"\$(?:(\$)|([A-Za-z_]\w*)|\{(\w+)(?:(:?[-?])([^}]*))?\})")


def _seconds(text: Any) -> object:
    if not str(text)[-1:].isalpha():
        raise ValueError("write a duration with its unit, such as 30s or 1m30s")
    return parse_duration(text)


def _bytes(size: Any) -> int:
    try:
        return int(parse_bytes(str(size)))
    except DockerException:
        raise ValueError("write a size such as 512m or 2g") from None


def _variables(given: Any) -> Any:
    """Compose fills a variable that has no value from the host's environment. We leave it out."""
    if isinstance(given, list):
        return dict(str(entry).split("=", 1) for entry in given if "=" in str(entry))
    if isinstance(given, dict):
        return {name: value for name, value in given.items() if value is not None}
    return given


def _by_name(given: Any) -> Any:
    """A list of names is short for a mapping whose entries have no settings."""
    if isinstance(given, list):
        return {str(name): {} for name in given}
    if isinstance(given, dict):
        return {name: settings or {} for name, settings in given.items()}
    return given


def _when_text(convert: Any) -> BeforeValidator:
    return BeforeValidator(lambda given: convert(given) if isinstance(given, str) else given)


Seconds = Annotated[float, BeforeValidator(_seconds)]
Bytes = Annotated[int, BeforeValidator(_bytes)]
Words = Annotated[list[str], _when_text(shlex.split)]
Variables = Annotated[dict[str, str], BeforeValidator(_variables)]
ByName = BeforeValidator(_by_name)
# Those that give no reach beyond the container: Docker's defaults less NET_RAW, and three more.
Capability = Annotated[
    Literal[
        "AUDIT_WRITE", "CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "IPC_LOCK", "KILL",
        "NET_BIND_SERVICE", "SETFCAP", "SETGID", "SETPCAP", "SETUID", "SYS_CHROOT", "SYS_NICE",
        "SYS_PTRACE",
    ],
    _when_text(lambda name: name.upper().removeprefix("CAP_")),
]  # fmt: skip


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _without_blanks_or_extensions(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        known = {field.alias for field in cls.model_fields.values()}
        return {
            key: value
            for key, value in given.items()
            if value is not None and (key in known or not key.startswith("x-"))
        }


class Build(_Section):
    context: Path = Path()
    dockerfile: Path = Path("Dockerfile")
    args: Variables = {}
    target: str | None = None


class Healthcheck(_Section):
    test: Annotated[list[str], _when_text(lambda line: ["CMD-SHELL", line])] | None = None
    interval: Seconds = 30
    timeout: Seconds = 30
    retries: int = 3
    start_period: Seconds = 0
    start_interval: Seconds | None = None
    disable: bool = False


def _short_mount(text: str) -> dict[str, Any]:
    source, target, *options = text.split(":") if ":" in text else (None, text)
    kind = "bind" if source and source[0] in "./~" else "volume"
    read_only = "ro" in ",".join(options).split(",")
    return {"type": kind, "source": source, "target": target, "read_only": read_only}


class Mount(_Section):
    type: Literal["volume", "bind", "tmpfs"]
    source: str | None = None
    target: str
    read_only: bool = False


class Limits(_Section):
    cpus: float | None = None
    memory: Bytes | None = None
    pids: int | None = None


class Resources(_Section):
    limits: Limits = Limits()
    reservations: Limits | None = None


class Deploy(_Section):
    resources: Resources = Resources()


class Ulimit(_Section):
    soft: int
    hard: int


class Dependency(_Section):
    condition: Literal["service_started", "service_healthy", "service_completed_successfully"] = (
        "service_started"
    )


class Membership(_Section):
    aliases: list[str] = []


class Service(_Section):
    image: str | None = None
    build: Annotated[Build, _when_text(lambda folder: {"context": folder})] | None = None
    platform: str | None = None
    is_default: bool = Field(default=False, alias="x-default")

    entrypoint: Words | None = None
    command: Words | None = None
    environment: Variables = {}
    working_dir: str | None = None
    user: str | None = None
    init: bool = False
    tty: bool = False
    stdin_open: bool = False
    restart: Annotated[str, BeforeValidator(lambda given: given or "no")] = "unless-stopped"
    healthcheck: Healthcheck | None = None
    depends_on: Annotated[dict[str, Dependency], ByName] = {}

    hostname: str | None = None
    networks: Annotated[dict[str, Membership], ByName] = {}
    network_mode: Literal["none", "bridge"] | None = None
    volumes: list[Annotated[Mount, _when_text(_short_mount)]] = []
    tmpfs: Annotated[list[str], _when_text(lambda path: [path])] = []
    read_only: bool = False

    cpus: float | None = None
    mem_limit: Bytes | None = None
    pids_limit: int | None = None
    shm_size: Bytes | None = None
    deploy: Deploy = Deploy()
    ulimits: dict[Literal["core", "memlock", "nofile", "nproc", "stack"], int | Ulimit] = {}
    runtime: str | None = None
    cap_add: list[Capability] = []
    cap_drop: list[str] = []
    security_opt: list[
        Literal["no-new-privileges", "no-new-privileges:true", "no-new-privileges=true"]
    ] = []

    # Accepted, to no effect: nothing is published, swapped, named or stopped gently.
    expose: Any = None
    ports: Any = None
    mem_reservation: Any = None
    memswap_limit: Any = None
    container_name: Any = None
    stop_grace_period: Any = None
    pull_policy: Any = None

    @model_validator(mode="after")
    def _has_an_image(self) -> Self:
        if not (self.image or self.build):
            raise ValueError("give it an `image` or a `build`")
        return self


class Network(_Section):
    driver: Literal["bridge"] = "bridge"
    internal: bool = True
    """Every network is internal, whatever this says."""


class Volume(_Section):
    driver: Literal["local"] = "local"


class Compose(_Section):
    services: dict[str, Service]
    networks: Annotated[dict[str, Network], ByName] = {}
    volumes: Annotated[dict[str, Volume], ByName] = {}
    version: Any = None
    name: Any = None

    @property
    def agent(self) -> str:
        """The service in which agents work."""
        marked = [name for name, service in self.services.items() if service.is_default]
        if not marked and len(self.services) != 1 and "default" not in self.services:
            raise ValueError("name the agent's service `default`, or mark it `x-default: true`")
        return next(iter(marked or {"default"} & self.services.keys() or self.services))

    @property
    def start_order(self) -> list[str]:
        needs = {name: service.depends_on for name, service in self.services.items()}
        try:
            order = list(graphlib.TopologicalSorter(needs).static_order())
        except graphlib.CycleError as error:
            raise ValueError(f"depends_on goes in a circle: {', '.join(error.args[1])}") from None
        if missing := set(order) - set(needs):
            raise ValueError(f"depends_on names {min(missing)!r}, which is not a service")
        return order

    @model_validator(mode="after")
    def _can_start(self) -> Self:
        _ = self.agent, self.start_order
        return self


class NeedsMetadata(Refusal):
    """The file can be read only with a sample's metadata at hand."""


def read_compose(source: str | Path | ComposeConfig, metadata: Mapping[str, Any]) -> Compose:
    if isinstance(source, ComposeConfig):
        name, data = "The compose configuration", source.model_dump(by_alias=True)
    else:
        variables = {
            f"SAMPLE_METADATA_{key.replace(' ', '_').upper()}": str(value)
            for key, value in metadata.items()
        }
        name, data = str(source), _interpolate(read_document(source), variables, str(source))
    try:
        return Compose.model_validate(data or {})
    except ValidationError as error:
        flaw = error.errors()[0]
        key = ".".join(map(str, flaw["loc"]))
        if flaw["type"] == "extra_forbidden":
            problem = "cairn's isolated sandbox does not support this key. Remove it"
        else:
            problem = flaw["msg"].removeprefix("Value error, ")
        raise Refusal(": ".join(filter(None, [name, key, f"{problem}."]))) from None


def _interpolate(data: Any, variables: dict[str, str], file: str) -> Any:
    """Fill in `$NAME` and `${NAME:-default}`, never from the host's environment."""

    def fill(match: re.Match[str]) -> str:
        dollar, bare, braced, operator, default = match.groups()
        name = bare or braced
        value = dollar or variables.get(name)
        if (operator == "-" and value is None) or (operator == ":-" and not value):
            return default
        if value is not None:
            return value
        if name.startswith("SAMPLE_METADATA_"):
            raise NeedsMetadata(f"{file} uses ${name}, and the sample's metadata has no such key.")
        raise Refusal(
            f"{file} uses ${name}, but the host's variables never reach a sandbox. "
            f"Write the value, or ${{{name}:-default}}, or $${name} for the container's own."
        )

    match data:
        case str():
            return _VARIABLE.sub(fill, data)
        case list():
            return [_interpolate(item, variables, file) for item in data]
        case dict():
            return {key: _interpolate(value, variables, file) for key, value in data.items()}
    return data
