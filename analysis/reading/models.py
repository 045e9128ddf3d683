"""Which models an arm had, from the `model` column of its runs."""

import re

_ROLE = re.compile(r"(?:^|; )([\w*-]+)=")


def roles_of(cast: str) -> dict[str, str]:
    """Each role's model, from `ROLE=MODEL; ROLE=MODEL`. A model for all roles names none."""
    before, *parts = _ROLE.split(cast)
    return {"": cast} if before else dict(zip(parts[::2], parts[1::2], strict=True))
