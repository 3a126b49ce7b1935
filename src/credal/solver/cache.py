"""The tables that a network's precise queries leave for later ones."""

import threading

from cachetools import LRUCache

CAPACITY = 2**25  # bytes
OVERHEAD = 300  # of one table


class TableCache:
    """Forgets the least recently used. Any number of threads may share it."""

    largest = CAPACITY // 8

    def __init__(self) -> None:
        self._tables = LRUCache[bytes, bytes](CAPACITY, lambda table: len(table) + OVERHEAD)
        self._lock = threading.Lock()

    def get(self, key: bytes) -> bytes | None:
        """The table with this key, if it is still here."""
        with self._lock:
            return self._tables.get(key)

    def put(self, key: bytes, table: bytes) -> None:
        """Keep a table."""
        with self._lock:
            self._tables[key] = table
