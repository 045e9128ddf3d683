"""What one run's sandbox may use. Every arm gets the same."""

from pydantic import BaseModel, Field


class Quota(BaseModel, frozen=True, extra="forbid"):
    cpus: float = Field(default=2, ge=0.01, allow_inf_nan=False)
    memory_mb: int = Field(default=4096, ge=32)
    pids: int = Field(default=1024, ge=32)
    """Processes and threads together."""

    @property
    def memory_bytes(self) -> int:
        return self.memory_mb * 2**20
