"""What one run's sandbox may use. Every arm gets the same."""

from dataclasses import dataclass

from pydantic import BaseModel, Field


class Quota(BaseModel, frozen=True, extra="forbid"):
    cpus: float = Field(default=2, ge=0.01, allow_inf_nan=False)
    memory_mb: int = Field(default=4096, ge=32)
    disk_mb: int = Field(default=10240, ge=32)
    """What is written in all the sandbox's containers and volumes together."""
    pids: int = Field(default=1024, ge=32)
    """Processes and threads together."""
    sharers: int = Field(default=1, ge=1)
    """How many sandboxes the run has. Each may use all of the quota that the others leave."""

    @property
    def memory_bytes(self) -> int:
        return self.memory_mb * 2**20

    @property
    def disk_bytes(self) -> int:
        return self.disk_mb * 2**20


@dataclass(frozen=True)
class Overhead:
    """Room on top of the quota for our own processes, which start commands and collect output.

    Were they inside it, an arm would have less of the quota the more slots it had.
    """

    commands: int = 8
    """How many may run at once."""

    @property
    def pids(self) -> int:
        return 8 * self.commands

    @property
    def memory_bytes(self) -> int:
        """The first few take too little to be worth a limit other than the stated one."""
        return 3 * 2**20 * (self.commands - Overhead.commands)


@dataclass(frozen=True)
class Use:
    """What a sandbox has taken of a quota that it shares."""

    memory_bytes: int = 0
    cpu_seconds: float = 0
    """So far. It stays 0 where the sandboxes share cores, which the kernel then divides."""
