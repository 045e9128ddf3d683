"""A model's safetensors checkpoint on the Hugging Face Hub, read by byte range."""

import json
from dataclasses import dataclass
from math import prod
from typing import Any, cast

import numpy as np
from huggingface_hub import HfFileSystem

_BFLOAT16_BYTES = 2
_LENGTH_BYTES = 8  # A safetensors file starts with the length of its JSON header.


@dataclass(frozen=True)
class Tensor:
    """Where one bfloat16 tensor lies. A vector counts as one row."""

    name: str
    shape: tuple[int, ...]
    file: str
    offset: int

    @property
    def rows(self) -> int:
        return prod(self.shape[:-1])

    @property
    def row_bytes(self) -> int:
        return self.shape[-1] * _BFLOAT16_BYTES


class Checkpoint:
    """The files of one repository. Making it downloads only the list of its tensors."""

    def __init__(self, repository: str) -> None:
        self._repository = repository
        self._hub = HfFileSystem()
        files = self._hub.glob(f"{repository}/*.safetensors")
        self.tensors = [tensor for file in files for tensor in self._tensors_in(file)]
        self.size = sum(tensor.rows * tensor.row_bytes for tensor in self.tensors)

    def read_json(self, name: str) -> dict[str, Any]:
        return json.loads(self._hub.cat_file(f"{self._repository}/{name}"))

    def read_rows(self, tensor: Tensor, rows: range) -> np.ndarray:
        """Some rows of `tensor`, as float32."""
        start = tensor.offset + rows.start * tensor.row_bytes
        data = self._read(tensor.file, start, len(rows) * tensor.row_bytes)
        upper_halves = np.frombuffer(data, np.uint16).reshape(len(rows), tensor.shape[-1])
        return np.left_shift(upper_halves, 16, dtype=np.uint32).view(np.float32)

    def _tensors_in(self, file: str) -> list[Tensor]:
        length = int.from_bytes(self._read(file, 0, _LENGTH_BYTES), "little")
        header = json.loads(self._read(file, _LENGTH_BYTES, length))
        data_start = _LENGTH_BYTES + length
        return [
            Tensor(name, tuple(entry["shape"]), file, data_start + entry["data_offsets"][0])
            for name, entry in header.items()
            if name != "__metadata__"
        ]

    def _read(self, file: str, start: int, length: int) -> bytes:
        return cast(bytes, self._hub.cat_file(file, start, start + length, cache_type="none"))
