"""Looks for a task's answer where its agent could simply read it.

An answer such as 214 or sqrt(2)/2 is all over any system, so it is sought only as a whole word, and
only among the task's own files. One that can't turn up by chance is sought in every file.
"""

import re
from collections.abc import Iterable, Sequence

from inspect_ai.dataset import Sample
from inspect_ai.util import ComposeConfig, sandbox

SEARCH_SECONDS = 600

_COMMON_WORDS = {"yes", "true", "false", "none"}
# A flag, a long number or code, or a long text.
_UNMISTAKABLE = re.compile(r"\w\{.{6,}\}|\b(?=\w*\d)\w{12,}|.{40,}")
_FAMILIAR_NUMBERS = {str(n**k - less) for n in (2, 10) for k in range(257) for less in (0, 1)}
_SOFTWARE = "/bin|/sbin|/lib*|/usr|/opt"
_NOT_FILES = "/proc|/sys|/dev"

# Each script reads its patterns from standard input, so that no answer is left in the sandbox.
# The first line proves that this grep can find anything: a search must not pass by being broken.
_PRELUDE = """echo x | grep -qP x || { echo 'the sandbox has no GNU grep' >&2; exit 1; }
for top in /* /.[!.]*; do [ -L "$top" ] || case $top in %s esac; done
"""
_SEARCH_SOFTWARE = (
    _PRELUDE % f'{_SOFTWARE}) set -- "$@" "$top";;'
    + 'grep -rsIoHZF -f - -- "$@" /dev/null | head -n 10000'
)
_SEARCH_THE_REST = (
    _PRELUDE % f'{_SOFTWARE}|{_NOT_FILES}) ;; *) set -- "$@" "$top";;'
    + 'grep -rsaoHZF -m 1 -D skip -f - -- "$@" | head -n 10'
)
_SEARCH_OWN_FILES = (
    _PRELUDE % ""
    + 'for own in "$PWD" "${HOME:-/}" /tmp; do [ "$own" = / ] || set -- "$@" "$own"; done\n'
    + 'grep -rsIoHZP -m 1 -D skip -f - -- "$@" | head -n 10'
)


def searchable_answers(sample: Sample) -> list[str]:
    """The sample's answers, less those such as `7` or `yes` whose presence would mean nothing."""
    targets = [sample.target] if isinstance(sample.target, str) else sample.target
    longest_lines = (max(target.split("\n"), key=len).strip() for target in targets)
    return [line for line in longest_lines if len(line) > 2 and line.lower() not in _COMMON_WORDS]


class LeakSearch:
    """Searches the prompt, and the environment and files of the current sample's sandbox."""

    def __init__(self, samples: Iterable[Sample]) -> None:
        """Installed software is slow to search, so that is done once for all of `samples`."""
        answers = (answer for sample in samples for answer in searchable_answers(sample))
        self._unmistakable = list(filter(_is_unmistakable, answers))
        self._found_in_software: dict[str, dict[str, str]] = {}

    async def find(self, sample: Sample, prompt: str) -> str | None:
        """Where the sample's answer lies, if it does."""
        for answer in searchable_answers(sample):
            if re.search(_pattern(answer), prompt):
                return "the prompt"
            for variable in (await _run("env -0")).split("\0"):
                if re.search(_pattern(answer), variable):
                    return f"the environment variable {variable.partition('=')[0]}"
            # A task may say that digging the answer out of its files is the very challenge.
            by_design = (sample.metadata or {}).get("answer_in_files")
            if not by_design and (path := await self._find_file(sample, answer)):
                return f"the file {path}"
        return None

    async def _find_file(self, sample: Sample, answer: str) -> str | None:
        given = list(sample.files or {})
        if not _is_unmistakable(answer):
            found = await _grep(_SEARCH_OWN_FILES, [_pattern(answer)], given)
            return found.get(answer)
        if path := (await _grep(_SEARCH_THE_REST, [answer], given)).get(answer):
            return path
        software = _software_of(sample)
        if software not in self._found_in_software:
            self._found_in_software[software] = await _grep(_SEARCH_SOFTWARE, self._unmistakable)
        return self._found_in_software[software].get(answer)


def _software_of(sample: Sample) -> str:
    """What decides the agent's software. Tasks that differ only in their targets share it."""
    compose = getattr(sample.sandbox and sample.sandbox.config, "compose", None)
    agent = compose.services.get("default") if isinstance(compose, ComposeConfig) else None
    return repr((agent or sample.sandbox, sample.setup))


def _is_unmistakable(answer: str) -> bool:
    return bool(_UNMISTAKABLE.search(answer)) and answer not in _FAMILIAR_NUMBERS


def _pattern(answer: str) -> str:
    """A regular expression for Python and grep alike. 214 is not in 2140, x214 or 3.214."""
    if _is_unmistakable(answer):
        return re.escape(answer)
    return rf"(?<![0-9A-Za-z])(?<![0-9]\.){re.escape(answer)}(?![0-9A-Za-z])(?!\.[0-9])"


async def _grep(script: str, patterns: Sequence[str], paths: Sequence[str] = ()) -> dict[str, str]:
    """A file that holds it, for each text found."""
    hits = await _run(script, paths, stdin="\n".join(patterns))
    return {text: path for path, text in re.findall(r"([^\0]*)\0(.*)\n", hits)}


async def _run(script: str, arguments: Sequence[str] = (), stdin: str | None = None) -> str:
    result = await sandbox().exec(
        ["sh", "-c", script, "sh", *arguments],
        input=stdin,
        env={"LC_ALL": "C"},
        timeout=SEARCH_SECONDS,
        timeout_retry=False,
    )
    if not result.success or result.stderr:
        raise RuntimeError(f"The search for leaks failed: {result.stderr.strip()}")
    return result.stdout
