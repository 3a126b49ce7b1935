"""The memory in use, over 100,000 queries of every kind."""

import contextlib
import gc
import itertools
import resource
from pathlib import Path

from networks import random_questions

import credal


def resident():
    gc.collect()
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize()


def test_queries_leak_nothing(report):
    asia = credal.example("asia")
    wide = credal.contaminate(asia, 0.1)
    ways = [
        (asia, {}),
        (wide, {}),
        (wide, {"memory_limit": 6000}),
        (wide, {"time_limit": 0}),
        (wide, {"work_limit": 1e4}),
        (asia, {"method": credal.TreeElimination()}),
        (asia, {"method": credal.LikelihoodWeighting(100, 0)}),
    ]
    questions = [*random_questions(asia, 20, 1), ("lung", {"either": "no", "tub": "yes"})]
    calls, sizes = itertools.cycle(itertools.product(ways, questions)), []
    for count in (5000, 100_000):
        for (net, options), question in itertools.islice(calls, count):
            with contextlib.suppress(credal.ImpossibleEvidence):
                credal.query(net, *question, **options)
        sizes.append(resident())
    report(f"the process grew by {(sizes[1] - sizes[0]) / 1024:.0f} KiB")
    assert sizes[1] - sizes[0] < 2**20  # a leak of the smallest block each time would be more
