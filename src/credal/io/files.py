"""Loading and saving by file extension."""

import functools
from collections.abc import Callable
from importlib import resources
from pathlib import Path

from credal.errors import FormatError, UnknownName, nearest
from credal.io import bif, native, uai
from credal.io.draft import Draft
from credal.io.text import PathLike, decode, extension, read_bytes, replacing
from credal.model.network import Network

EXAMPLES = ("alarm", "asia", "burglary", "insurance")
_READERS: dict[str, Callable[[str, str], Draft]] = {
    ".json": native.read,
    ".bif": bif.read,
    ".uai": uai.read,
}
_WRITERS: dict[str, Callable[[Network], str]] = {".json": native.write}


def load(path: PathLike) -> Network:
    """The network in a file, whose format its extension names."""
    file = Path(path)
    if extension(file) not in _READERS:
        raise FormatError(str(file), None, f"the extension must be one of {', '.join(_READERS)}")
    return _READERS[extension(file)](str(file), decode(read_bytes(file))).network()


def save(net: Network, path: PathLike) -> None:
    """Write a network in the format that the extension names."""
    file = Path(path)
    if extension(file) not in _WRITERS:
        raise FormatError(str(file), None, f"the extension must be one of {', '.join(_WRITERS)}")
    with replacing(file) as draft:
        draft.write(_WRITERS[extension(file)](net).encode())


@functools.cache
def example(name: str) -> Network:
    """A network that comes with the package: alarm, asia, burglary or insurance."""
    known = str(name).lower()
    if known not in EXAMPLES:
        raise UnknownName(f"no example is {name!r}; {nearest(name, EXAMPLES)}")
    text = resources.files("credal").joinpath(f"examples/{known}.json").read_text("utf-8")
    return native.read(known, text).network()
