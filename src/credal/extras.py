"""Libraries that only some users install."""

import importlib
from types import ModuleType

from credal.errors import MissingExtra


def require(module: str, extra: str) -> ModuleType:
    """A module, or an error that says how to get it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        library = module.partition(".")[0]
        raise MissingExtra(f"this needs {library}; install it, or the extra [{extra}]") from error
