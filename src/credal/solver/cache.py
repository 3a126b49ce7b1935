"""The tables that a network's precise queries leave for later ones."""

import threading
from functools import cached_property
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cachetools import LRUCache

CAPACITY = 2**25  # bytes
OVERHEAD = 300  # of one table


class TableCache:
    """Forgets the least recently used. Any number of threads may share it."""

    largest = CAPACITY // 8

    def __init__(self) -> None:
        self._lock = threading.Lock()

    @cached_property
    def _tables(self) -> "LRUCache[bytes, bytes]":
        from cachetools import LRUCache  # most networks never need one

        return LRUCache(CAPACITY, lambda table: len(table) + OVERHEAD)

    def get(self, key: bytes) -> bytes | None:
        """The table with this key, if it is still here."""
        with self._lock:
            return self._tables.get(key)

    def put(self, key: bytes, table: bytes) -> None:
        """Keep a table."""
        with self._lock:
            self._tables[key] = table
