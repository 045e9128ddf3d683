import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from cairn_eval.cli.options import key_value
from cairn_eval.harness.errors import Refusal
from cairn_eval.harness.inputs import documents
from cairn_eval.harness.inputs.documents import read_document, to_yaml
from cairn_eval.harness.inputs.settings import Arguments, Settings


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("documents")

    def read(name, content):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_document(folder / name)

    return read


@pytest.mark.parametrize("text", ["no", "010", "1:30", "1e3", "2024-01-02", "1.10", "9" * 5000])
def test_a_yaml_scalar_stays_as_it_was_typed(read, text):
    assert read("a.yaml", f"value: {text}") == {"value": text}


def test_json_scalars_stay_as_they_were_typed(read):
    huge = "9" * 5000
    assert read("a.json", f"[1.10, 1e3, true, null, {huge}]") == ["1.10", "1e3", "true", None, huge]


def test_only_an_unquoted_null_is_none(read):
    assert read("a.yaml", "[null, ~, 'null', '', !!str null]") == [None, None, "null", "", "null"]
    assert read("a.yaml", "# nothing\n") is None


@pytest.mark.parametrize("name", ["a.yaml", "a.JSON"])
def test_a_byte_order_mark_and_windows_line_ends_change_nothing(read, name):
    assert read(name, '\ufeff{\r\n  "a": "é"\r\n}\r\n') == {"a": "é"}


@pytest.mark.parametrize("name", ["a.jsonl", "a.json"])
def test_json_lines_give_a_list(read, name):
    assert read(name, '{"a": 1}\n\n{"a": 2}\n') == [{"a": "1"}, {"a": "2"}]


def test_anchors_and_merges_work(read):
    text = "---\n- &base {a: 1, b: 2}\n- {b: 3, <<: *base}\n- *base\n---\n"
    base = {"a": "1", "b": "2"}
    assert read("a.yaml", text) == [base, {"a": "1", "b": "3"}, base]


class Entry(Settings):
    args: Arguments


@pytest.mark.parametrize("name", ["a.yaml", "a.json"])
def test_an_argument_in_quotes_stays_text(read, name):
    text = '{"args": {"env": {"X": "1", "Y": "true"}, "n": 3, "on": true, "rates": [1e-3, "1e3"]}}'
    entry = Entry.of(read(name, text))
    assert entry.args == {
        "env": {"X": "1", "Y": "true"},
        "n": 3,
        "on": True,
        "rates": [0.001, "1e3"],
    }
    assert Entry.of(read("saved.yaml", to_yaml(entry.model_dump()))) == entry
    assert Entry.model_validate_json(entry.model_dump_json()) == entry


def test_an_argument_in_a_flag_is_what_it_spells():
    flags = dict(map(key_value, ["n=3", "on=True", 'text="3"', "word=no", "list=[1]"]))
    assert Entry.of({"args": flags}).args == {
        "n": 3,
        "on": True,
        "text": "3",
        "word": "no",
        "list": [1],
    }


ALIAS_BOMB = "a0: &a0 [x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 10)}]\n" for n in range(1, 12)
)
FLAWS = {
    "line 3: the key .a. is given twice": ("a.yaml", "a: 1\nb: 2\na: 3"),
    "line 2: .* key .a. is given twice": ("a.jsonl", '{}\n{"a": {"a": "}"}, "a": 2}'),
    "line 2: Expecting value": ("a.jsonl", '{}\n{"a": }'),
    "line 2: .* tab": ("a.yaml", "a:\n\tb: 1"),
    "line 1: .* found ']'.* trailing commas": ("a.json", "[1,]"),
    "Markdown fence": ("a.yaml", "```yaml\na: 1\n```"),
    "no-break spaces": ("a.yaml", "a:\xa01\nb: 2"),
    "line 1: mapping values .* quotes": ("a.yaml", "a: b: c"),
    "line 3: a second document": ("a.yaml", "a: 1\n---\nb: 2"),
    "line 2: remove the control character": ("a.yaml", "é: 1\nb: \x1b"),
    "tag .*python.* is not supported": ("a.yaml", "!!python/name:print"),
    "undefined alias": ("a.yaml", "a: *b"),
    "line 2: nested over": ("a.yaml", "\n&a [*a]"),
    "line 3: .*nest": ("a.yaml", "\n\n" + "[" * 100_000),
    "a key must be text": ("a.yaml", "{{ name }}"),
    "line 1: nested over 32": ("a.yaml", "[" * 40 + "]" * 40),
    "starts here, nested over 32": ("a.json", "[" * 100_000),
    "over 1,000,000 values": ("a.yaml", ALIAS_BOMB),
    "Save it as UTF-8": ("a.yaml", "a: é".encode("utf-16")),
}


@pytest.mark.parametrize("message", FLAWS)
def test_a_flaw_is_refused_in_one_line_that_says_where(read, message):
    with pytest.raises(Refusal, match=message) as refusal:
        read(*FLAWS[message])
    assert "\n" not in str(refusal.value)


def test_a_missing_or_oversized_file_is_refused(read, tmp_path):
    with pytest.raises(Refusal, match="No such file"):
        read_document(tmp_path / "absent.yaml")
    with pytest.raises(Refusal, match="limit of 32 MB"):
        read("a.yaml", " " * (documents.MAX_BYTES + 1))


TREES = st.recursive(
    st.none() | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text().filter("<<".__ne__), inner),
    max_leaves=8,
)


@given(TREES)
def test_what_the_libraries_write_is_read_back(read, tree):
    assert read("a.json", json.dumps(tree)) == tree
    assert read("a.yaml", yaml.safe_dump(tree)) == tree


@given(st.sampled_from(["a.yaml", "a.json"]), st.text("[]{}:,-&*!<|>'\"\\# \n\ta1?", max_size=30))
def test_any_text_is_read_or_refused(read, name, text):
    try:
        data = read(name, text)
    except Refusal as refusal:
        assert "line" in str(refusal)
    else:
        assert json.loads(json.dumps(data)) == data
