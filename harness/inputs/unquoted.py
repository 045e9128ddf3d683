"""Text whose type is still open."""


class Unquoted(str):
    """A value typed with no quotes, in a file or a flag.

    To a setting of a known type it is text like any other. Where the type is unknown, it is the
    number or boolean that it spells, while `"1"` in quotes stays text.
    """
