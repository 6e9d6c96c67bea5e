"""A format that a plugin adds."""


class Format:
    """A suffix, and how to write a record in it."""
