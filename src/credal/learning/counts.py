"""Counting the cases of one family."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from credal.arrays import Floats, Ints
from credal.io.datasets._histogram import histogram
from credal.io.datasets.cases import MISSING
from credal.learning.dataset import Dataset
from credal.model.noisy import NoisyMax


class Counts(NamedTuple):
    """The extremes over the completions of the data, in the shape of a node's parameters.

    A case is for an entry if it is in that row and state, and against it in the row's other states.
    """

    fewest_for: Floats
    most_for: Floats
    fewest_against: Floats
    most_against: Floats


def complete_counts(data: Dataset, variable: int) -> Floats:
    """The cases in which a variable's whole family was observed."""
    codes, shape = [data.codes[member] for member in data.family(variable)], data.shape(variable)
    return _histogram(codes, shape)


def all_counts(data: Dataset, variable: int) -> Counts:
    """The cases that are, and those that may be, in each row of a variable's parameters."""
    codes, node = [data.codes[member] for member in data.family(variable)], data.net.nodes[variable]
    if isinstance(node, NoisyMax):
        return _draw_counts(node, codes)
    return _table_counts(codes, data.shape(variable))


def _table_counts(codes: list[Ints], shape: tuple[int, ...]) -> Counts:
    complete = _histogram(codes, shape)
    if complete.sum() == len(codes[0]):
        against = _others(complete)
        return Counts(complete, complete, against, against)
    # Cases whose parents may be a row's: those with a state, and those with none.
    possible, stateless = np.zeros(shape), np.zeros((*shape[:-1], 1))
    is_partial = np.logical_or.reduce([own == MISSING for own in codes])
    partial = np.array([own[is_partial] for own in codes])
    patterns = sum((own == MISSING).astype(int) << axis for axis, own in enumerate(partial))
    order = np.argsort(patterns, kind="stable")
    for cases in np.split(order, np.flatnonzero(np.diff(np.take(patterns, order))) + 1):
        if len(cases):
            is_seen = partial[:, cases[0]] != MISSING
            sizes = np.where(is_seen, shape, 1).tolist()
            total = possible if is_seen[-1] else stateless
            total += _histogram(list(partial[:, cases].clip(0)), sizes).reshape(sizes)
    possible, stateless = possible.reshape(complete.shape), stateless.reshape(-1, 1)
    seen = complete + possible
    return Counts(complete, seen + stateless, _others(complete), _others(seen) + stateless)


def _others(counts: Floats) -> Floats:
    return np.asarray(counts.sum(1, keepdims=True) - counts)


def _draw_counts(node: NoisyMax, codes: list[Ints]) -> Counts:
    """No draw is stronger than the effect, and the leak's is the effect if no cause can act."""
    *parents, effect = codes
    size = len(node.states)
    ranks = np.array([node.ranking.index(state) for state in node.states])
    # A case is of a kind: the set of states that a draw may have in it.
    may_be = np.vstack([np.ones(size, bool), ranks[:, None] <= ranks, np.eye(size, dtype=bool)])
    must_be = may_be & (may_be.sum(1, keepdims=True) == 1)
    kinds, is_alone = np.where(effect == MISSING, 0, 1 + effect), effect != MISSING
    acting, perhaps = [], []
    for own, states in zip(parents, node.linked, strict=True):
        for state in states:
            acts, is_missing = own == state, own == MISSING
            acting.append(np.bincount(kinds[acts], minlength=len(may_be)))
            perhaps.append(np.bincount(kinds[is_missing], minlength=len(may_be)))
            is_alone &= ~(acts | is_missing)
    leak = np.bincount(kinds + size * is_alone, minlength=len(may_be))
    least = np.array([*acting, leak], float)
    most = least + np.array([*perhaps, np.zeros(len(may_be))])
    return Counts(least @ must_be, most @ may_be, least @ ~may_be, most @ ~must_be)


def _histogram(codes: list[Ints], shape: Sequence[int]) -> Floats:
    """The cases with no missing cell, with a row for each configuration of all but the last."""
    counts = histogram([np.ascontiguousarray(own, np.int32) for own in codes], shape)
    return counts.reshape(-1, shape[-1]).astype(float)
