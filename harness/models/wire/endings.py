"""The words in which servers say why a reply ended, whatever dialect they borrow."""

import re

_STANDARD = {
    word: reason
    for reason, words in {
        "stop": "stop end_turn eos eos_token stop_sequence complete completed",
        "tool_calls": "tool_calls tool_call tool_use function_call",
        "length": "length max_tokens max_output_tokens",
    }.items()
    for word in words.split()
}
_REFUSED = re.compile(
    "filter|sensitive|safety|refus|recitation|prohibit|block|spii|guardrail|moderat|toxic|policy"
)
_FULL = re.compile("model_length|context_(window|length)")


def standard_reason(*words: object) -> str | None:
    """OpenAI's word for the first of `words`, or that itself if the provider broke the reply off.

    A router may say `stop` or `error`, and pass its provider's own word on beside that.
    """
    # Gemini adds a detail after a colon.
    given = [str(word).partition(":")[0].lower() for word in words if word]
    if any(map(_REFUSED.search, given)):
        return "content_filter"
    if any(map(_FULL.search, given)):
        return "model_length"
    return _STANDARD.get(given[0], given[0]) if given else None
