"""The vertices of a set of probability intervals."""

import numpy as np

from credal.arrays import Floats
from credal.errors import LimitExceeded
from credal.model.checks import rounding_noise

MAX_VERTEX_ENTRIES = 2**24


def interval_vertices(lower: Floats, upper: Floats) -> Floats:
    """Every vertex. In each, all states but at most one are at an end of their interval."""
    width, noise = upper - lower, rounding_noise(len(lower))
    spare, most = max(1 - lower.sum(), 0.0), MAX_VERTEX_ENTRIES // len(lower)
    too_many = LimitExceeded(f"these intervals have too many vertices to list (over {most:,})")
    if width.sum() <= spare - noise:
        return upper[None].copy()
    # Partial choices of the states at their upper end, widest state first.
    raised = np.zeros((1, len(lower)), bool)
    used, widest_left = np.zeros(1), np.zeros(1)
    order = np.argsort(-width, kind="stable")[: np.count_nonzero(width)]
    for position, state in enumerate(order):
        passed = np.maximum(widest_left, width[state])
        can_pass = used + passed + width[order[position + 1 :]].sum() >= spare - noise
        can_raise = used + width[state] <= spare + noise
        if can_pass.sum() + can_raise.sum() > most:
            raise too_many
        raised = np.concatenate([raised[can_pass], raised[can_raise]])
        raised[can_pass.sum() :, state] = True
        used = np.concatenate([used[can_pass], used[can_raise] + width[state]])
        widest_left = np.concatenate([passed[can_pass], widest_left[can_raise]])
    rest = spare - used
    corners = np.where(raised, upper, lower)
    can_take_rest = ~raised & (rest[:, None] > noise) & (width > rest[:, None] + noise)
    if can_take_rest.sum() > most:
        raise too_many
    choice, taker = np.nonzero(can_take_rest)
    on_edges = corners[choice]
    on_edges[np.arange(len(choice)), taker] += rest[choice]
    return np.concatenate([corners[rest <= 2 * noise], on_edges])
