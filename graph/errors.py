"""Why the graph refused something. A refusal never changes the graph."""


class GraphError(Exception):
    """`problem` says what is wrong; `remedy` tells a model or a person how to go on."""

    def __init__(self, problem: str, remedy: str = "") -> None:
        super().__init__(f"{problem}. {remedy}" if remedy else problem)
        self.problem = problem


class Invalid(GraphError):
    """The arguments are wrong, whatever the state of the graph."""


class NotFound(GraphError):
    """An id names nothing."""


class Conflict(GraphError):
    """Someone else got there first, or a submission key was used for something else."""


class AlreadyConcluded(Conflict):
    """Names the fact, for a client that missed the reply to its own conclusion."""

    def __init__(self, fact_id: str, remedy: str) -> None:
        super().__init__("Intent already concluded", remedy)
        self.fact_id = fact_id


class WrongStatus(GraphError):
    """The project's status does not allow this."""


class ClaimEnded(GraphError):
    """The claim is unknown, finished, released, revoked or lapsed."""


class StorageError(GraphError):
    """The file is missing, foreign, too new, damaged, locked or full."""
