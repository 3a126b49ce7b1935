"""Closing an end of a small problem outright. Jobs would cost it more than its arithmetic."""

from credal.solver._search import Outcome
from credal.solver.effort import MOST_SWEEPS
from credal.solver.ledger import End, Found, Ledger
from credal.solver.workshop import Workshop

SMALL_PASS = 30_000  # work
MOST_ENDS = 64
WORK_PER_END = 400_000


def close_outright(ledger: Ledger, end: End, shop: Workshop) -> bool:
    """Try to settle an end of the problem that the user posed."""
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
