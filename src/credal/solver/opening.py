"""Closing the ends of a small problem outright. Jobs would cost it more than its arithmetic."""

from credal.solver._search import Outcome
from credal.solver.effort import MOST_SWEEPS
from credal.solver.ledger import End, Found, Ledger
from credal.solver.workshop import Workshop

SMALL_PASS = 30_000  # work
MOST_ENDS = 64
WORK_PER_END = 400_000


def close_outright(ledger: Ledger, shop: Workshop) -> None:
    """Settle one end after another of the problem that the user posed, until one resists."""
    covered = ledger.covered()
    for index in range(len(ledger.outer)):
        if covered is None or not covered[index]:
            shop.budget.check()
            end = ledger.end(index)
            if not (end.is_settled or _close(ledger, end, shop)):
                return
            covered = None if covered is None else ledger.covered()


def _close(ledger: Ledger, end: End, shop: Workshop) -> bool:
    climb, search = shop.climb, shop.search
    member, regions, left = ledger.members[end.index], list[bytes](), WORK_PER_END
    while left > 0 and (found := climb.descend(end.values, member, MOST_SWEEPS)):
        ledger.offer(end, Found(*found[:3]))
        level, stack = end.goal, b"".join(regions) or search.whole(found[1])
        outcome, regions, lower, work = search.explore(end.values, level, stack, left)
        if outcome is Outcome.SEARCHED and not regions:
            ledger.prove(end, level)
            return True
        if lower is None:
            break
        member, left = lower, left - work - SMALL_PASS
    return False
