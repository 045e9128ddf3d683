"""One tool call by an agent: its claim, its arguments, its receipt."""

import json
from collections.abc import Callable, Mapping
from secrets import token_hex
from typing import Any

from pydantic import ValidationError

from . import claims, queries
from .claims import StoredClaim
from .database import Transaction
from .errors import Invalid
from .receipts import Submission
from .tools import TOOLS, Arguments, Call, GraphTool, Result, tools_of

_PROBLEMS_NAMED = 5


def call_tool(
    tx: Transaction,
    credential: str,
    name: str,
    arguments: Mapping[str, Any],
    key: str | None,
    progress: Callable[[str], str],
) -> Result:
    claim = claims.look_up(tx, credential)
    # A finished claim keeps its receipts, since the reply that finished it may have been lost.
    if claim.ending not in (None, "finished"):
        raise claim.refusal()
    tool = _find(name, claim)
    checked = _check(tool, arguments)
    call = Call(tx, claim, progress)
    if not tool.writes:
        if claim.ending and name != "get_receipt":
            raise claim.refusal()
        return checked.run(call)

    key = token_hex(8) if key is None else key
    submission = Submission(claim.number, key, name, checked.model_dump())
    if receipt := submission.replay(tx):
        return json.loads(receipt)
    if claim.ending:
        raise claim.refusal()
    queries.require_status(tx)
    result = checked.run(call)
    submission.record(tx, json.dumps(result))
    return result


def _find(name: str, claim: StoredClaim) -> GraphTool:
    if name in TOOLS and claim.role in TOOLS[name].roles:
        return TOOLS[name]
    own = ", ".join(tool.name for tool in tools_of(claim.role))
    raise Invalid(f"A {claim.role} has no graph tool {name[:40]!r}", f"Yours are: {own}.")


def _check(tool: GraphTool, arguments: Mapping[str, Any]) -> Arguments:
    try:
        return tool.arguments.model_validate(arguments)
    except ValidationError as error:
        problems = "; ".join(
            f"{'.'.join(map(str, problem['loc']))[:40] or 'arguments'}: {problem['msg']}"
            for problem in error.errors()[:_PROBLEMS_NAMED]
        )
        signature = f"{tool.name}({', '.join(tool.arguments.model_fields)})"
        raise Invalid(f"Bad arguments. {problems}", f"Call {signature} again.") from None
