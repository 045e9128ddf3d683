"""The part of the Compose format that can run in isolation. Any other key is refused by name."""

import graphlib
import shlex
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from docker.errors import DockerException
from docker.utils import parse_bytes
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    IPvAnyAddress,
    model_validator,
)

from ..quantities import parse_duration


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


def _hosts(given: Any) -> Any:
    """Names and their addresses. No sandbox can reach the host, so a name for it is left out."""
    if isinstance(given, list):
        pairs = (str(entry).partition("=" if "=" in str(entry) else ":") for entry in given)
        given = {name: address for name, _, address in pairs}
    if isinstance(given, dict):
        addresses = {name: str(address).strip("[]") for name, address in given.items()}
        return {name: address for name, address in addresses.items() if address != "host-gateway"}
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

    # Accepted, to no effect on what is built.
    cache_from: Any = None
    labels: Any = None
    network: Any = None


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
    consistency: Any = None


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
    restart: Any = None


class EnvFile(_Section):
    path: Path
    required: bool = True


class Membership(_Section):
    aliases: list[str] = []


class Service(_Section):
    image: str | None = None
    build: Annotated[Build, _when_text(lambda folder: {"context": folder})] | None = None
    platform: str | None = None
    is_default: bool = Field(default=False, alias="x-default")
    profiles: list[str] = []
    """A service that has any is not started."""
    folder: Path = Field(default_factory=Path.cwd, alias="x-cairn-folder")
    """What its paths are relative to: the folder of the file that defines it."""

    entrypoint: Words | None = None
    command: Words | None = None
    environment: Variables = {}
    env_file: Annotated[
        list[Annotated[EnvFile, _when_text(lambda path: {"path": path})]],
        _when_text(lambda path: [path]),
    ] = []
    working_dir: str | None = None
    user: str | None = None
    init: bool = False
    tty: bool = False
    stdin_open: bool = False
    restart: Annotated[str, BeforeValidator(lambda given: given or "no")] = "unless-stopped"
    healthcheck: Healthcheck | None = None
    depends_on: Annotated[dict[str, Dependency], ByName] = {}

    hostname: str | None = None
    extra_hosts: Annotated[dict[str, IPvAnyAddress], BeforeValidator(_hosts)] = {}
    links: list[str] = []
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

    # Accepted, to no effect: nothing is published, swapped, named, labelled, logged, looked up
    # outside or stopped gently, and cores go by the quota.
    expose: Any = None
    ports: Any = None
    mem_reservation: Any = None
    memswap_limit: Any = None
    container_name: Any = None
    stop_grace_period: Any = None
    stop_signal: Any = None
    pull_policy: Any = None
    labels: Any = None
    logging: Any = None
    dns: Any = None
    dns_search: Any = None
    cpu_count: Any = None
    cpu_shares: Any = None
    mem_swappiness: Any = None

    @model_validator(mode="after")
    def _has_an_image(self) -> Self:
        if not (self.image or self.build):
            raise ValueError("give it an `image` or a `build`")
        return self


class Network(_Section):
    driver: Literal["bridge"] = "bridge"
    internal: bool = True
    """Every network is internal, whatever this says."""
    name: Any = None
    labels: Any = None
    attachable: Any = None


class Volume(_Section):
    driver: Literal["local"] = "local"
    name: Any = None
    labels: Any = None


class Include(_Section):
    path: Path


class ComposeFile(_Section):
    """One file, which may be only a part."""

    include: list[Annotated[Include, _when_text(lambda path: {"path": path})]] = []
    services: dict[str, Service] = {}
    networks: Annotated[dict[str, Network], ByName] = {}
    volumes: Annotated[dict[str, Volume], ByName] = {}
    version: Any = None
    name: Any = None


class Compose(_Section):
    """The services that a run starts, from a file and those that it includes."""

    services: dict[str, Service]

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
