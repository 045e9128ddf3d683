"""Keeps text in a CSV file from running as a spreadsheet formula."""

_LIVE = ("=", "+", "-", "@", "\t", "\r", "'")


def guard(text: str) -> str:
    """`text` as it is written to a cell."""
    return f"'{text}" if text.startswith(_LIVE) else text


def unguard(cell: str) -> str:
    """The text that `guard` was given."""
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(_LIVE) else cell
