"""The Inspect provider `local`: a small real model, served on this machine by llama.cpp."""

import os
import sys
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING

import anyio.to_thread
import psutil
from inspect_ai.log import transcript
from inspect_ai.model import (
    ChatMessage,
    GenerateConfig,
    ModelAPI,
    ModelInfo,
    ModelOutput,
    modelapi,
    set_model_info,
)
from inspect_ai.tool import ToolChoice, ToolFunction, ToolInfo

from ...errors import Refusal
from .coaching import coached, in_turn

if TYPE_CHECKING:
    from .engine import Engine

DEFAULT_MODEL = "local/HuggingFaceTB/SmolLM3-3B"
SMALLEST_MODEL = "local/HuggingFaceTB/SmolLM2-135M-Instruct"

# The models that are fetched by name, each with its chat template.
_TEMPLATES = {
    "HuggingFaceTB/SmolLM3-3B": Path(__file__).with_name("smollm3.jinja").read_text(),
    "HuggingFaceTB/SmolLM2-1.7B-Instruct": "chatml",
    "HuggingFaceTB/SmolLM2-360M-Instruct": "chatml",
    "HuggingFaceTB/SmolLM2-135M-Instruct": "chatml",
}
_MAX_REPLY_TOKENS = 400


@modelapi(name="local")
class LocalModel(ModelAPI):
    """A model named in `_TEMPLATES`, or the GGUF file at a path.

    Args:
        context: Tokens that a prompt and its reply may take together.
        threads: Cores to compute on. By default, the physical cores available.
    """

    def __init__(
        self,
        model_name: str,
        base_url: str | None = None,
        api_key: str | None = None,
        config: GenerateConfig | None = None,
        *,
        context: int = 8192,
        threads: int | None = None,
    ) -> None:
        super().__init__(model_name, base_url, api_key, config=config or GenerateConfig())
        if not all(map(find_spec, ("gguf", "huggingface_hub", "xllamacpp"))):
            raise Refusal("The local model needs an extra. Run: pip install 'cairn-eval[local]'")
        if model_name not in _TEMPLATES and not Path(model_name).expanduser().is_file():
            raise Refusal(
                f"There is no local model or file {model_name!r}. After local/, give the path "
                f"of a GGUF file or one of: {', '.join(_TEMPLATES)}"
            )
        if not _is_count(context) or not (threads is None or _is_count(threads)):
            raise Refusal("The local model's context and threads are whole numbers above zero.")
        self._context = context
        self._threads = threads or _physical_cores()
        self._engine: Engine | None = None
        self._loading = Lock()
        info = ModelInfo(context_length=context, output_tokens=_MAX_REPLY_TOKENS)
        set_model_info(self.canonical_name(), info)

    def prepare(self, progress: Callable[[str], None] | None = None) -> None:
        """Fetch the weights if need be, and load them. Later calls return at once."""
        with self._loading:
            self._engine = self._engine or self._load(progress or partial(print, file=sys.stderr))

    async def generate(
        self,
        input: list[ChatMessage],
        tools: list[ToolInfo],
        tool_choice: ToolChoice,
        config: GenerateConfig,
    ) -> ModelOutput:
        if isinstance(tool_choice, ToolFunction):
            allowed = [tool for tool in tools if tool.name == tool_choice.name]
        else:
            allowed = [] if tool_choice == "none" else in_turn(input, tools)
        engine = await self._prepared()
        # Each Inspect sample, and so each run, has a transcript of its own.
        return await engine.reply(transcript(), coached(input, tools), tools, allowed, config)

    async def count_text_tokens(self, text: str) -> int:
        return await (await self._prepared()).count_tokens(text)

    def canonical_name(self) -> str:
        return f"local/{self.model_name}"

    def max_tokens(self) -> int:
        return _MAX_REPLY_TOKENS

    async def _prepared(self) -> "Engine":
        if self._engine is None:
            await anyio.to_thread.run_sync(self.prepare, abandon_on_cancel=True)
        assert self._engine
        return self._engine

    def _load(self, progress: Callable[[str], None]) -> "Engine":
        from .engine import Engine
        from .server import Server
        from .weights import cached_weights

        name = self.model_name
        weights = cached_weights(name, progress) if name in _TEMPLATES else Path(name).expanduser()
        progress(f"Loading {name}")
        template = _TEMPLATES.get(name, "")  # Empty means the file's own.
        server = Server(weights, template=template, context=self._context, threads=self._threads)
        return Engine(server, name)


def _is_count(value: object) -> bool:
    return isinstance(value, int) and value > 0


def _physical_cores() -> int:
    usable = os.sched_getaffinity(0) if sys.platform == "linux" else range(os.cpu_count() or 1)
    return min(len(usable), psutil.cpu_count(logical=False) or 1)
