"""Reads a user's YAML or JSON file into lists, dicts, strings and None.

Every scalar but null stays the text that was typed, for pydantic to convert once it knows the
type. Guessing earlier is what turns `no` into False, `010` into 8 and `1:30` into 90.
"""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from ..errors import Refusal

MAX_BYTES = 32 * 2**20
MAX_DEPTH = 32
MAX_VALUES = 1_000_000

_YAML_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_YAML_NULLS = {"", "~", "null", "Null", "NULL"}
_YAML_TAGS = {None, "!"} | {
    f"tag:yaml.org,2002:{name}" for name in ("str", "int", "float", "bool", "seq", "map")
}
_JSON_TOKEN = re.compile(r'("(?:[^"\\]++|\\.)*+"?)(\s*+:)?|[\[\]{}]')


class _Flaw(Exception):
    """What is wrong with a document, and on which line."""

    def __init__(self, line: int, problem: str) -> None:
        super().__init__(f"line {line}: {problem}")


def read_document(path: str | Path) -> Any:
    """The data in the file at `path`: JSON if it is named so, and otherwise YAML.

    A `.jsonl` file gives the list of its lines' values. An empty file gives None.
    """
    path = Path(path)
    text = _read_text(path)
    try:
        match path.suffix.lower():
            case ".json":
                return _parse_json(text)
            case ".jsonl":
                lines = enumerate(text.split("\n"), 1)
                return [_parse_json(line, number) for number, line in lines if line.strip()]
            case _:
                return _parse_yaml(text)
    except _Flaw as flaw:
        raise Refusal(f"{path}, {flaw}.") from None


def _read_text(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise Refusal(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise Refusal(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    if len(text) > MAX_BYTES:
        raise Refusal(f"{path} is over the limit of {MAX_BYTES >> 20} MB. Split it.")
    if "\0" in text:
        raise Refusal(f"{path} is not UTF-8 text. Save it as UTF-8.")
    return text


def _parse_json(text: str, first_line: int = 1) -> Any:
    if not text.strip():
        return None
    try:
        _check_json_structure(text)
        data = json.loads(text, parse_int=str, parse_float=str, parse_constant=str)
    except json.JSONDecodeError as error:
        problem = f"{error.msg.removesuffix(' at')} at column {error.colno}"
        if error.msg.startswith("Expecting"):
            found = repr(text[error.pos : error.pos + 12]) if text[error.pos :] else "the end"
            problem += f", but found {found}. JSON allows no comments or trailing commas"
        raise _Flaw(first_line + error.lineno - 1, problem) from None
    return _spell_booleans(data)


def _check_json_structure(text: str) -> None:
    """Find what the json module lets through: a repeated key, and nesting without end."""
    open_keys: list[set[str]] = [set()]
    for token in _JSON_TOKEN.finditer(text):
        key, colon = token.groups()
        if colon:
            if key in open_keys[-1]:
                raise json.JSONDecodeError(f"the key {key} is given twice", text, token.start())
            open_keys[-1].add(key)
        elif token[0] in "[{":
            open_keys.append(set())
            if len(open_keys) > MAX_DEPTH + 1:
                raise json.JSONDecodeError(f"nested over {MAX_DEPTH} deep", text, token.start())
        elif token[0] in "]}" and len(open_keys) > 1:
            open_keys.pop()


def _spell_booleans(data: Any) -> Any:
    match data:
        case bool():
            return json.dumps(data)
        case list():
            return [_spell_booleans(item) for item in data]
        case dict():
            return {key: _spell_booleans(value) for key, value in data.items()}
    return data


def _parse_yaml(text: str) -> Any:
    try:
        return _YamlReader(yaml.parse(text, Loader=_YAML_LOADER)).document()
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        source = "".join(text.split("\n")[line - 1 : line])
        raise _Flaw(
            line, f"{error.problem} in {source[:60]!r}. {_yaml_remedy(text, source)}"
        ) from None
    except yaml.reader.ReaderError as error:  # pyright: ignore[reportAttributeAccessIssue]
        line = text.count("\n", 0, text.find(chr(error.character))) + 1
        raise _Flaw(line, f"remove the control character {chr(error.character)!a}") from None


def _yaml_remedy(text: str, source: str) -> str:
    if "\t" in source:
        return "Indent with spaces, not tabs"
    if source.startswith("```"):
        return "Remove the Markdown fence"
    if ":\xa0" in text or "\n\xa0" in text:
        return "Replace the file's no-break spaces with ordinary ones"
    return "Check the indentation, and put odd text in 'single quotes'"


class _YamlReader:
    """Builds data from the parser's events, so that each limit holds before the work is done."""

    def __init__(self, events: Iterator[Any]) -> None:
        self._events = events
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._values = 0

    def document(self) -> Any:
        data = None
        for event in self._events:
            if isinstance(event, yaml.NodeEvent):
                value = self._value(event, depth=0)
                if data is not None and value is not None:
                    raise _flaw_at(event, "a second document starts. Remove the `---` before it")
                data = data if value is None else value
        return data

    def _value(self, event: Any, depth: int) -> Any:
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise _flaw_at(event, f"*{event.anchor} names no anchor. Put text in quotes")
            value, size = self._anchors[event.anchor]
            self._count(event, size)
            return value
        if event.tag not in _YAML_TAGS:
            raise _flaw_at(event, f"the tag {event.tag} is not supported. Put text in quotes")
        before = self._values
        self._count(event, 1)
        if isinstance(event, yaml.ScalarEvent):
            is_null = not event.style and not event.tag and event.value in _YAML_NULLS
            value = None if is_null else event.value
        elif depth >= MAX_DEPTH:
            raise _flaw_at(event, f"nested over {MAX_DEPTH} deep")
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self._value(item, depth + 1) for item in self._members()]
        else:
            value = self._mapping(depth + 1)
        if event.anchor:
            self._anchors[event.anchor] = value, self._values - before
        return value

    def _mapping(self, depth: int) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for event in self._members():
            key, value = self._value(event, depth), self._value(next(self._events), depth)
            if not isinstance(key, str):
                raise _flaw_at(event, "a key must be text. Put it in quotes")
            if key in own:
                raise _flaw_at(event, f'the key "{key}" is given twice')
            if key != "<<":
                own[key] = value
                continue
            for source in value if isinstance(value, list) else [value]:
                if not isinstance(source, dict):
                    raise _flaw_at(event, "`<<` can only merge mappings")
                merged = source | merged
        return merged | own

    def _members(self) -> Iterator[Any]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield event

    def _count(self, event: Any, values: int) -> None:
        self._values += values
        if self._values > MAX_VALUES:
            raise _flaw_at(event, f"over {MAX_VALUES:,} values, with each alias written out")


def _flaw_at(event: Any, problem: str) -> _Flaw:
    return _Flaw(event.start_mark.line + 1, problem)
