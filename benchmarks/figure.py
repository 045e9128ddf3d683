"""One measured figure beside its peer or limit."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Figure:
    work: str
    ours: float
    unit: str
    against: str
    peer: float
    at_most: float | None = None
    """The largest `ours / peer` that meets the target."""
    at_least: float | None = None
    """The smallest `ours / peer` that meets the target."""

    @property
    def ratio(self) -> float:
        return self.ours / self.peer

    def row(self) -> str:
        """A row of the Markdown table."""
        bounds, met = [], True
        if self.at_least is not None:
            bounds.append(f"≥ {self.at_least:.3g}")
            met &= self.ratio >= self.at_least
        if self.at_most is not None:
            bounds.append(f"≤ {self.at_most:.3g}")
            met &= self.ratio <= self.at_most
        cells = [
            self.work,
            f"{self.ours:.4g} {self.unit}",
            f"{self.against}: {self.peer:.4g} {self.unit}",
            f"{self.ratio:.3g}",
            ", ".join(bounds),
            ("yes" if met else "**no**") if bounds else "",
        ]
        return f"| {' | '.join(cells)} |"
