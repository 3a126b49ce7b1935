"""Many questions on one network, here or through an executor."""

import functools
import io
import math
import pickle
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future, as_completed
from typing import Any, TypeVar, Unpack

from credal.errors import CredalError, Interrupted, LimitExceeded, QueryError
from credal.inference.bounds import Bounds
from credal.inference.limits import Limits, start_clock
from credal.inference.query import query
from credal.inference.question import Evidence, Target, check_network
from credal.model.network import Network
from credal.progress import progress_bar

_Result = TypeVar("_Result")
Work = Callable[[Network, Any, Limits], _Result]


def query_many(
    net: Network,
    queries: Iterable[tuple[Target, Evidence | None]],
    *,
    executor: Executor | None = None,
    progress: bool = True,
    **limits: Unpack[Limits],
) -> list[Bounds | CredalError]:
    """The bounds for each (target, evidence) pair, in order. One that fails has its error instead.

    The limits are for each query. With an `executor`, each runs on one thread by default.
    """
    return run_many(net, query_pair, list(queries), executor, progress, limits)


def query_pair(net: Network, pair: Any, limits: Limits) -> Bounds:
    """The bounds for one (target, evidence) pair."""
    if not isinstance(pair, tuple | list) or len(pair) != 2:
        raise QueryError(f"a query must be a (target, evidence) pair, not {pair!r}")
    return query(net, pair[0], pair[1], **limits)


def run_many(
    net: Network,
    work: Work[_Result],
    items: Sequence[object],
    executor: Executor | None,
    progress: bool,
    limits: Limits,
) -> list[_Result | CredalError]:
    """Do some work for each item. Ctrl-C keeps what is done."""
    check_network(net)
    start_clock(**limits)
    results: list[_Result | CredalError] = [LimitExceeded("it was interrupted")] * len(items)
    try:
        with progress_bar(progress, total=len(items), unit=" cases") as bar:
            if executor is None:
                for position, item in enumerate(items):
                    results[position] = _attempt(net, work, item, limits)
                    bar.update()
                return results
            limits = {**limits, "threads": limits.get("threads") or 1}
            for start, done in _dispatch(executor, _Parcel(net), work, items, limits):
                results[start : start + len(done)] = done
                bar.update(len(done))
    except KeyboardInterrupt:
        raise Interrupted(results) from None
    return results


def _attempt(
    net: Network, work: Work[_Result], item: object, limits: Limits
) -> _Result | CredalError:
    try:
        return work(net, item, limits)
    except CredalError as error:
        return error.with_traceback(None)


class _Parcel:
    """A network that is pickled at most once, and unpickled once in each process."""

    def __init__(self, net: Network) -> None:
        self.net = net

    @functools.cached_property
    def _packed(self) -> bytes:
        return pickle.dumps(self.net)

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpack, (self._packed,)


@functools.lru_cache(maxsize=2)
def _unpack(packed: bytes) -> _Parcel:
    return _Parcel(pickle.loads(packed))


def _dispatch(
    executor: Any, parcel: _Parcel, work: Work[Any], items: Sequence[object], limits: Limits
) -> Iterable[tuple[int, list[Any]]]:
    """The network goes with each chunk, and chunks grow with the batch as their number does."""
    if hasattr(executor, "get_executor"):  # a Dask client
        executor = executor.get_executor(pure=False)
    size, futures = math.ceil(math.sqrt(len(items)) * 0.7) or 1, {}
    try:
        for start in range(0, len(items), size):
            chunk = functools.partial(_run_chunk, parcel, work, items[start : start + size], limits)
            try:
                future = executor.submit(chunk)
            except BrokenExecutor as error:
                (future := Future[bytes]()).set_exception(error)
            futures[future] = start
        for future in as_completed(futures):
            start = futures.pop(future)
            try:
                reader = _Reader(io.BytesIO(future.result()))
            except Exception as error:  # a worker that dies must not take the others' results along
                failure = LimitExceeded(f"its worker failed: {error!r}")
                yield start, [failure] * len(items[start : start + size])
            else:
                reader.net = parcel.net
                yield start, reader.load()
    finally:
        for future in futures:
            future.cancel()


def _run_chunk(parcel: _Parcel, work: Work[Any], items: Sequence[object], limits: Limits) -> bytes:
    """The results, pickled without the network to which each refers."""
    writer = _Writer(buffer := io.BytesIO(), 5)
    writer.net = parcel.net
    writer.dump([_attempt(parcel.net, work, item, limits) for item in items])
    return buffer.getvalue()


class _Writer(pickle.Pickler):
    net: Network

    def persistent_id(self, value: object) -> str | None:
        return "net" if value is self.net else None


class _Reader(pickle.Unpickler):
    net: Network

    def persistent_load(self, _: object) -> Network:
        return self.net
