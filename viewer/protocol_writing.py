"""Turns a plain function into a write route: atomic, durable, and safe to retry with a key."""

import inspect
from collections.abc import Callable
from typing import Any, TypeVar

from fastapi import APIRouter, Request, Response
from pydantic_core import to_json

from ..graph.receipts import MAX_KEY_LENGTH, OWNER, Submission
from ..graph.store import Store

Handler = TypeVar("Handler", bound=Callable[..., Any])

_KEY_HEADER = {
    "name": "Idempotency-Key",
    "in": "header",
    "description": "Sending the same request with the same key again returns the first reply.",
    "schema": {"type": "string", "minLength": 1, "maxLength": MAX_KEY_LENGTH},
}


class Routes(APIRouter):
    def write(self, method: str, path: str, status: int = 200) -> Callable[[Handler], Handler]:
        """Register `handler(graph, ...)` or `handler(store, ...)`, which returns the reply's JSON.

        FastAPI fills its other parameters. The app's state must hold `store` and `commits`.
        """

        def register(handler: Handler) -> Handler:
            target, *others = inspect.signature(handler).parameters.values()
            on_graph = target.name == "graph"

            async def endpoint(request: Request, **arguments: Any) -> Response:
                store: Store = request.app.state.store
                project_id = request.path_params.get("project_id", "")
                if on_graph:
                    del arguments["project_id"]

                def change() -> bytes:
                    reply = handler(store.project(project_id) if on_graph else store, **arguments)
                    return b"" if reply is None else to_json(reply)

                def change_once(key: str) -> bytes:
                    asked = to_json(arguments).decode()
                    submission = Submission(OWNER, key, f"{method} {path}", asked)
                    with store.transaction(project_id) as tx:
                        if (reply := submission.replay(tx)) is None:
                            submission.record(tx, reply := change().decode())
                    return reply.encode()

                key = request.headers.get("idempotency-key")
                write = change if key is None else lambda: change_once(key)
                reply = await request.app.state.commits.run(write)
                return Response(reply, status, media_type="application/json" if reply else None)

            added = {"request": Request} | ({"project_id": str} if on_graph else {})
            endpoint.__signature__ = inspect.Signature(  # pyright: ignore[reportFunctionMemberAccess]
                [target.replace(name=name, annotation=kind) for name, kind in added.items()]
                + others
            )
            self.add_api_route(
                path,
                endpoint,
                methods=[method],
                status_code=status,
                name=handler.__name__,
                description=handler.__doc__,
                openapi_extra={"parameters": [_KEY_HEADER]},
            )
            return handler

        return register
