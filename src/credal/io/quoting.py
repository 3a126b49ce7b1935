"""Quoted names and comments, as BIF and NET files have them."""

import re

QUOTED = r'"(?:[^"\\]|\\[\s\S])*+"'
_ESCAPED = {"\\": "\\", '"': '"', "n": "\n", "r": "\r"}
_ESCAPES = str.maketrans({plain: "\\" + letter for letter, plain in _ESCAPED.items()})


def quote(name: str) -> str:
    """A name in quotes."""
    return f'"{name.translate(_ESCAPES)}"'


def unquote(word: str) -> str:
    """The name that a word stands for, whether it is in quotes or not."""
    if not word.startswith('"'):
        return word
    return re.sub(r'\\([\\"nr])', lambda match: _ESCAPED[match[1]], word[1:-1])


def without_comments(text: str, comment: str) -> str:
    """The text with each match of `comment` outside quotes reduced to its line ends."""
    return re.sub(
        rf"{QUOTED}?|{comment}",
        lambda match: match[0] if match[0][0] == '"' else " " + "\n" * match[0].count("\n"),
        text,
    )
