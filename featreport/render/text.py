"""Keeps the user's text as text: visible, in reading order, and inert in Markdown."""

import re
import unicodedata

# Controls, direction overrides and what is no character at all.
_HIDDEN = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_BREAKS = re.compile(r"\s*[\t\n\r]\s*")
_RIGHT_TO_LEFT = "[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]"
_RIGHT_TO_LEFT_NAME = re.compile(f"({_RIGHT_TO_LEFT}(?:[ _-]?{_RIGHT_TO_LEFT}|_?[0-9])*)\u200e?")

# Entities are the one escape that every dialect reads alike. An underscore inside a word is safe in all of them.
_MARKDOWN = re.compile(r"[&<>$|{}\[\]\\`*~#^@]|(?<![^\W_])_|_(?![^\W_])|:(?=//|\w+:)|(?<=www)\.|^[-+=!:%]|(?<=\))=|^ ")
_LIST_NUMBER = re.compile(r"^(\d+)([.)])(?= |$)")


def verbatim(text: str) -> str:
    """Text with each hidden character spelled as its escape, such as \\t. It adds nothing, so it can be copied."""
    return _HIDDEN.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def exact(name: str) -> str:
    """Like `verbatim`, but in reading order among other words."""
    # Without the left-to-right mark, a right-to-left name would carry the numbers and signs after it to its left.
    return _RIGHT_TO_LEFT_NAME.sub("\\1\u200e", verbatim(name))


def flowing(sentence: str) -> str:
    """Like `exact`, but line breaks and tabs are spaces."""
    return exact(_BREAKS.sub(" ", sentence))


def markdown(sentence: str) -> str:
    """Text that Markdown shows as it is, in a paragraph, a table cell or a link."""
    escaped = _MARKDOWN.sub(lambda found: _entity(found[0]), flowing(sentence))
    return _LIST_NUMBER.sub(lambda found: found[1] + _entity(found[2]), escaped)


def markdown_code(text: str) -> str:
    """A code span, which holds no escapes, so that the Markdown file shows the text as a rendered page does."""
    fence = "`"
    while fence in text:
        fence += "`"
    padding = " " if "`" in text else ""
    return f"{fence}{padding}{verbatim(text)}{padding}{fence}"


def is_drawn(character: str) -> bool:
    """Whether a character needs a glyph."""
    selects_variant = "\ufe00" <= character <= "\ufe0f"
    return unicodedata.category(character) not in ("Cc", "Cf", "Zs", "Zl", "Zp") and not selects_variant


def _entity(character: str) -> str:
    return f"&#{ord(character)};"
