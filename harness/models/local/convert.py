"""Writes a SmolLM checkpoint as a quantised GGUF file, the format that llama.cpp loads.

Pieces are quantised while others are still arriving, so the checkpoint is never stored.
"""

import ctypes
from collections import deque
from collections.abc import Callable, Generator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from importlib import import_module
from itertools import islice
from math import prod
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from gguf import GGMLQuantizationType as Encoding

from .checkpoint import Checkpoint, Tensor

# By the checkpoint's `model_type`: llama.cpp's names for the network and the pre-tokenizer.
_FAMILIES = {
    "smollm3": (gguf.MODEL_ARCH.SMOLLM3, "smaug-bpe"),
    "llama": (gguf.MODEL_ARCH.LLAMA, "smollm"),
}
_LLAMA_CPP = ctypes.CDLL(import_module("xllamacpp.xllamacpp").__file__)
_PIECE_BYTES = 24_000_000
_PIECES_AT_ONCE = 6


def converted_size(checkpoint: Checkpoint) -> int:
    """The bytes that the tensors take in the GGUF file."""
    return sum(prod(_shape_in_bytes(tensor)) for tensor in checkpoint.tensors)


def convert(checkpoint: Checkpoint, target: Path, advance: Callable[[int], None]) -> None:
    """Write `checkpoint` to `target`, telling `advance` the size of each piece downloaded."""
    config = checkpoint.read_json("config.json")
    head_size = config["hidden_size"] // config["num_attention_heads"]
    with (
        closing(_begin_file(target, checkpoint, config)) as writer,
        closing(_quantised_pieces(checkpoint)) as arriving,
    ):
        for tensor in checkpoint.tensors:
            pieces = []
            for piece in islice(arriving, len(_pieces(tensor))):
                pieces.append(piece)
                advance(len(piece) * tensor.row_bytes)
            rows = np.concatenate(pieces)
            if tensor.name.endswith(("q_proj.weight", "k_proj.weight")):
                rows = _interleave_halves(rows, head_size)
            writer.write_tensor_data(rows)


def _quantised_pieces(checkpoint: Checkpoint) -> Generator[np.ndarray, None, None]:
    """Every piece of every tensor, in order. Few are queued, so that Ctrl-C need not wait."""

    def fetch(tensor: Tensor, rows: range) -> np.ndarray:
        return _quantise(checkpoint.read_rows(tensor, rows), _encoding(tensor))

    with ThreadPoolExecutor(_PIECES_AT_ONCE) as pool:
        queued: deque[Future[np.ndarray]] = deque()
        for tensor in checkpoint.tensors:
            for rows in _pieces(tensor):
                queued.append(pool.submit(fetch, tensor, rows))
                if len(queued) == _PIECES_AT_ONCE:
                    yield queued.popleft().result()
        yield from (piece.result() for piece in queued)


def _pieces(tensor: Tensor) -> list[range]:
    step = _PIECE_BYTES // tensor.row_bytes
    return [range(tensor.rows)[start : start + step] for start in range(0, tensor.rows, step)]


def _encoding(tensor: Tensor) -> Encoding:
    if len(tensor.shape) == 1:
        return Encoding.F32
    # The embeddings also pick the next token, where four bits cost the most accuracy.
    return Encoding.Q8_0 if "embed_tokens" in tensor.name else Encoding.Q4_0


def _shape_in_bytes(tensor: Tensor) -> tuple[int, ...]:
    return gguf.quant_shape_to_byte_shape(tensor.shape, _encoding(tensor))


def _quantise(rows: np.ndarray, encoding: Encoding) -> np.ndarray:
    """Encode with llama.cpp's own routine, which unlike `gguf.quantize` releases the GIL."""
    encoded = np.empty(gguf.quant_shape_to_byte_shape(rows.shape, encoding), np.uint8)
    start_and_shape = map(ctypes.c_int64, (0, *rows.shape))
    _LLAMA_CPP.ggml_quantize_chunk(
        encoding.value, rows.ctypes, encoded.ctypes, *start_and_shape, None
    )
    return encoded


def _interleave_halves(rows: np.ndarray, head_size: int) -> np.ndarray:
    """Rotary positions pair a head's two halves in a checkpoint, but neighbours in llama.cpp."""
    order = np.arange(len(rows)).reshape(-1, 2, head_size // 2).transpose(0, 2, 1)
    return rows[order.ravel()]


def _begin_file(target: Path, checkpoint: Checkpoint, config: dict[str, Any]) -> gguf.GGUFWriter:
    """A writer that has written everything but the tensors' data."""
    architecture, pre_tokenizer = _FAMILIES[config["model_type"]]
    writer = gguf.GGUFWriter(target, gguf.MODEL_ARCH_NAMES[architecture])
    _describe_network(writer, config)
    _describe_tokenizer(writer, checkpoint.read_json("tokenizer.json"), pre_tokenizer)
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    names = gguf.get_tensor_name_map(architecture, config["num_hidden_layers"])
    for tensor in checkpoint.tensors:
        name = names[tensor.name.removesuffix(".weight")] + ".weight"
        shape = _shape_in_bytes(tensor)
        writer.add_tensor_info(name, shape, np.dtype(np.uint8), prod(shape), _encoding(tensor))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()
    return writer


def _describe_network(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    for add, key in (
        (writer.add_block_count, "num_hidden_layers"),
        (writer.add_context_length, "max_position_embeddings"),
        (writer.add_embedding_length, "hidden_size"),
        (writer.add_feed_forward_length, "intermediate_size"),
        (writer.add_head_count, "num_attention_heads"),
        (writer.add_head_count_kv, "num_key_value_heads"),
        (writer.add_layer_norm_rms_eps, "rms_norm_eps"),
        (writer.add_rope_freq_base, "rope_theta"),
    ):
        add(config[key])


def _describe_tokenizer(
    writer: gguf.GGUFWriter, source: dict[str, Any], pre_tokenizer: str
) -> None:
    texts = {number: text for text, number in source["model"]["vocab"].items()}
    kinds = dict.fromkeys(texts, gguf.TokenType.NORMAL)
    for added in source["added_tokens"]:
        texts[added["id"]] = added["content"]
        kinds[added["id"]] = (
            gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
        )
    merges = source["model"]["merges"]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(pre_tokenizer)
    writer.add_token_list([texts[number] for number in range(len(texts))])
    writer.add_token_types([kinds[number] for number in range(len(texts))])
    writer.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in merges])
    writer.add_add_bos_token(False)
