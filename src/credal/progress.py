"""The one style of progress bar."""

from typing import TYPE_CHECKING, Any, NoReturn

if TYPE_CHECKING:
    from tqdm import tqdm


def progress_bar(shown: bool = True, **style: Any) -> "tqdm[NoReturn]":
    """A bar that appears only on a terminal, and only if the work takes a while."""
    from tqdm import tqdm  # slow to import

    return tqdm(disable=None if shown else True, delay=0.3, leave=False, **style)
