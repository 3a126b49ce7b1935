"""The UAI family of formats, in which nothing has a name."""

import itertools
import math
import re

import numpy as np

from credal.arrays import Floats, Ints
from credal.io.draft import MAX_PARENTS, MAX_STATES, Draft
from credal.model.sets import Vertices

_COMMENT = re.compile(r"(?:#|//)[^\n]*")


class Tokens(Draft):
    """A draft whose places count the words of a text, and a cursor over those words."""

    def __init__(self, file: str, text: str) -> None:
        super().__init__(file)
        self.text = _COMMENT.sub("", text)
        self.words = self.text.split()
        self.at = 0

    def line(self, place: int) -> int:
        """The line of a word, or of the last one."""
        seen = itertools.accumulate(len(line.split()) for line in self.text.split("\n"))
        last = min(place, len(self.words) - 1)
        return next(number for number, count in enumerate(seen, 1) if count > last)

    def word(self, what: str) -> str:
        """The next word."""
        if self.at == len(self.words):
            raise self.error(self.at, f"the file ends before {what}")
        self.at += 1
        return self.words[self.at - 1]

    def count(self, what: str, least: int = 0, most: int = 10**15) -> int:
        """The next word, as a whole number."""
        word = self.word(what)
        if not (word.isdecimal() and len(word) < 17):
            raise self.error(self.at - 1, f"expected {what}, but found {word[:30]!r}")
        if not least <= int(word) <= most:
            raise self.error(self.at - 1, f"{what} must be from {least} to {most:,}, not {word}")
        return int(word)

    def block(self, name: str) -> Floats:
        """A count, and then that many numbers."""
        count = self.count(f"a count of numbers for variable {name}")
        self.at += count
        return self.numbers(self.words[self.at - count : self.at], count, name, self.at - count - 1)

    def finish(self) -> None:
        """Refuse anything that is left."""
        if self.at < len(self.words):
            raise self.error(self.at, f"expected the end, but found {self.words[self.at][:30]!r}")


def block_rows(sizes: list[int]) -> Ints:
    """For each block of a credal table in Crema's order, its row in standard order."""
    with_first_parent_fastest = np.arange(math.prod(sizes)).reshape(sizes).ravel("F")
    return with_first_parent_fastest[with_first_parent_fastest]


def read(file: str, text: str) -> Draft:
    """The variables and tables of a UAI file."""
    tokens = Tokens(file, text)
    kind = tokens.word("the kind of network").upper()
    if kind != "V-CREDAL":
        raise tokens.error(0, f"networks of the kind {kind[:30]!r} are not supported")
    for name, parents, place in _scopes(tokens):
        _read_vertices(tokens, name, parents, tokens.shape(name, parents, place))
    tokens.finish()
    return tokens


def _scopes(tokens: Tokens) -> list[tuple[str, list[str], int]]:
    variables = tokens.count("the number of variables", 1)
    for variable in range(variables):
        states = tokens.count(f"the number of states of variable {variable}", 1, MAX_STATES)
        # Each state needs a number further on, so a short file cannot ask for many names.
        tokens.count_entries(states, tokens.at - 1)
        if tokens.entries > len(tokens.words):
            raise tokens.error(tokens.at - 1, "the file is too short for so many states")
        tokens.declare(str(variable), [str(state) for state in range(states)], tokens.at - 1)
    scopes = []
    for _ in range(tokens.count("the number of tables", variables, variables)):
        place = tokens.at
        size = tokens.count("the size of a scope", 1, MAX_PARENTS + 1)
        *parents, child = (str(tokens.count("a variable", 0, variables - 1)) for _ in range(size))
        scopes.append((child, parents, place))
    return scopes


def _read_vertices(tokens: Tokens, name: str, parents: list[str], shape: list[int]) -> None:
    blocks, place = {}, tokens.at
    for row in block_rows(shape[:-1]).tolist():
        at, numbers = tokens.at, tokens.block(name)
        if not len(numbers) or len(numbers) % shape[-1]:
            cause = f"{len(numbers)} numbers are not vertices of {shape[-1]} states"
            raise tokens.error(at, f"{tokens.row_name(name, parents, row)}: {cause}")
        blocks[row] = Vertices(numbers.reshape(-1, shape[-1])), at
    rows, places = zip(*(blocks[row] for row in range(len(blocks))), strict=True)
    tokens.define(name, parents, list(rows), place, places)
