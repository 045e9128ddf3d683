"""Reads a user's YAML or JSON file into lists, dicts, strings and None.

Every scalar but null stays the text that was typed, for pydantic to convert once it knows the
type. Guessing earlier is what turns `no` into False, `010` into 8 and `1:30` into 90.
"""

import json
import re
from collections import Counter
from pathlib import Path
from typing import Any, ClassVar

import yaml
from yaml.composer import Composer
from yaml.constructor import SafeConstructor
from yaml.reader import ReaderError
from yaml.representer import SafeRepresenter

from ..errors import Refusal
from .unquoted import Unquoted

MAX_BYTES = 32 * 2**20
MAX_DEPTH = 32
MAX_VALUES = 1_000_000

_TOO_DEEP = f"nested over {MAX_DEPTH} deep"
_TAG = "tag:yaml.org,2002:"
_NUMBER_OR_BOOLEAN = re.compile(r"(-?\d+(\.\d+)?(e[-+]?\d+)?|true|false)\Z", re.IGNORECASE)
_VISIBLE = re.compile(r"\S")


class _Flaw(Exception):
    """What is wrong with a document, and on which line."""

    def __init__(self, line: int, problem: str) -> None:
        super().__init__(f"line {line}: {problem}")


def read_document(path: str | Path) -> Any:
    """The data in the file at `path`: JSON if it is named so, and otherwise YAML.

    JSON Lines gives the list of its lines' values. An empty file gives None.
    """
    path = Path(path)
    text = read_text(path, MAX_BYTES)
    try:
        if path.suffix.lower() not in (".json", ".jsonl"):
            return _parse_yaml(text)
        values = _parse_json(text)
    except _Flaw as flaw:
        raise Refusal(f"{path}, {flaw}.") from None
    return values if path.suffix.lower() == ".jsonl" or values[1:] else next(iter(values), None)


def read_text(path: Path, max_bytes: int) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(max_bytes + 1)
    except OSError as error:
        raise Refusal(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise Refusal(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    if len(text) > max_bytes:
        raise Refusal(f"{path} is over the limit of {max_bytes >> 20} MB. Split it.")
    if "\0" in text:
        raise Refusal(f"{path} is not UTF-8 text. Save it as UTF-8.")
    return text


def to_yaml(data: Any) -> str:
    """YAML that `read_document` reads back with its text still text."""
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=1000)


def _parse_json(text: str) -> list[Any]:
    """Each of the values that follow one another in `text`."""
    decoder = json.JSONDecoder(
        object_pairs_hook=_without_repeats,
        parse_int=Unquoted,
        parse_float=Unquoted,
        parse_constant=Unquoted,
    )
    values, end = [], 0
    while start := _VISIBLE.search(text, end):
        try:
            value, end = decoder.raw_decode(text, start.start())
            values.append(_spell_booleans(value))
        except json.JSONDecodeError as error:
            problem = f"{error.msg.removesuffix(' at')} at column {error.colno}"
            if error.msg.startswith("Expecting"):
                found = repr(text[error.pos : error.pos + 12]) if text[error.pos :] else "the end"
                problem += f", but found {found}. JSON allows no comments or trailing commas"
            raise _Flaw(error.lineno, problem) from None
        except (ValueError, RecursionError) as error:
            problem = _TOO_DEEP if isinstance(error, RecursionError) else error
            line = text.count("\n", 0, start.start()) + 1
            raise _Flaw(line, f"in the value that starts here, {problem}") from None
    return values


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(mapping := dict(pairs)) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"the key {key!r} is given twice")
    return mapping


def _spell_booleans(data: Any, depth: int = 0) -> Any:
    if depth > MAX_DEPTH:
        raise RecursionError
    match data:
        case bool():
            return Unquoted(json.dumps(data))
        case list():
            return [_spell_booleans(item, depth + 1) for item in data]
        case dict():
            return {key: _spell_booleans(value, depth + 1) for key, value in data.items()}
    return data


class _Loader(Composer, yaml.CSafeLoader):  # pyright: ignore[reportIncompatibleMethodOverride]
    """The fast parser under Python's composer, since the one in C crashes on deep nesting."""

    yaml_implicit_resolvers: ClassVar = {}  # pyright: ignore[reportIncompatibleVariableOverride]
    yaml_constructors: ClassVar = {  # pyright: ignore[reportIncompatibleVariableOverride]
        f"{_TAG}{name}": SafeConstructor.yaml_constructors[f"{_TAG}{name}"]
        for name in ("null", "str", "seq", "map")
    } | {
        f"{_TAG}{name}": lambda loader, node: Unquoted(loader.construct_scalar(node))
        for name in ("int", "float", "bool", "merge")
    }

    def __init__(self, text: str) -> None:
        yaml.CSafeLoader.__init__(self, text)
        Composer.__init__(self)


class _Dumper(yaml.SafeDumper):
    """Also quotes the text `1e3`, which PyYAML alone doesn't take for a number."""


_Loader.add_implicit_resolver(f"{_TAG}null", re.compile(r"(~|null|Null|NULL|)\Z"), None)
_Loader.add_implicit_resolver(f"{_TAG}merge", re.compile(r"<<\Z"), None)
_Loader.add_implicit_resolver(f"{_TAG}float", _NUMBER_OR_BOOLEAN, None)
_Dumper.add_implicit_resolver(f"{_TAG}float", _NUMBER_OR_BOOLEAN, None)
SafeRepresenter.add_representer(Unquoted, lambda dumper, text: dumper.represent_str(str(text)))


def _parse_yaml(text: str) -> Any:
    loader, data = _Loader(text), None
    try:
        while loader.check_node():
            node: Any = loader.get_node()
            if node.tag == f"{_TAG}null":
                continue
            if data is not None:
                raise _flaw_at(node, "a second document starts. Remove the `---` before it")
            _checked_size(node, {})
            data = loader.construct_document(node)
    except RecursionError:
        raise _flaw_at(loader.peek_event(), _TOO_DEEP) from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        source = "".join(text.split("\n")[line - 1 : line])
        raise _Flaw(
            line, f"{error.problem} in {source[:60]!r}. {_yaml_remedy(text, source)}"
        ) from None
    except ReaderError as error:
        line = text.count("\n", 0, text.find(chr(error.character))) + 1
        raise _Flaw(line, f"remove the control character {chr(error.character)!a}") from None
    return data


def _checked_size(node: yaml.Node, sizes: dict[yaml.Node, int], depth: int = 0) -> int:
    """How many values `node` has with its aliases written out. Refuses what PyYAML lets through."""
    if node.tag not in _Loader.yaml_constructors:
        raise _flaw_at(node, f"the tag {node.tag} is not supported. Put text in quotes")
    if isinstance(node, yaml.ScalarNode):
        return 1
    if node in sizes:
        return sizes[node]
    if depth >= MAX_DEPTH:
        raise _flaw_at(node, _TOO_DEEP)
    members = node.value
    if isinstance(node, yaml.MappingNode):
        members, keys = [part for pair in node.value for part in pair], set()
        for key in members[::2]:
            if not isinstance(key, yaml.ScalarNode) or key.tag == f"{_TAG}null":
                raise _flaw_at(key, "a key must be text. Put it in quotes")
            if key.value in keys:
                raise _flaw_at(key, f"the key {key.value!r} is given twice")
            keys.add(key.value)
    sizes[node] = 1 + sum(_checked_size(member, sizes, depth + 1) for member in members)
    if sizes[node] > MAX_VALUES:
        raise _flaw_at(node, f"over {MAX_VALUES:,} values, with each alias written out")
    return sizes[node]


def _yaml_remedy(text: str, source: str) -> str:
    if "\t" in source:
        return "Indent with spaces, not tabs"
    if source.startswith("```"):
        return "Remove the Markdown fence"
    if ":\xa0" in text or "\n\xa0" in text:
        return "Replace the file's no-break spaces with ordinary ones"
    return "Check the indentation, and put odd text in 'single quotes'"


def _flaw_at(node_or_event: Any, problem: str) -> _Flaw:
    return _Flaw(node_or_event.start_mark.line + 1, problem)
