"""Groups of events that may fail together."""

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree.ElementTree import Element

from credal.io.networks.openpsa.expressions import Expressions
from credal.io.networks.openpsa.laws import Chances
from credal.io.networks.openpsa.sharing import Term
from credal.io.networks.openpsa.source import NOTES, Entry, Source

MODELS = ("beta-factor", "MGL", "alpha-factor", "phi-factor")
MAX_COMBINATIONS = 2**16
LONGEST_LABEL = 50  # members with longer names go by number in their failures' names
PHI_SUM_ERROR = 1e-4  # factors are printed with few digits


class Failure(NamedTuple):
    """An event in which exactly these members fail."""

    name: str
    members: tuple[str, ...]
    chances: Chances
    term: Term


def members(source: Source, group: Element) -> list[Element]:
    """The elements that name a group's members, which the group defines."""
    for child in group:
        if child.tag not in (*NOTES, "members", "distribution", "factors", "factor"):
            raise source.unsupported(child, "in a common-cause group")
    found = list(_only(source, group, "members"))
    for member in found:
        if member.tag != "basic-event":
            raise source.unsupported(member, "among the members of a group")
        source.check_empty(member)
    if len(found) < 2:
        raise source.fault(group, "a common-cause group needs at least two members")
    return found


def failures(
    source: Source, expressions: Expressions, group: Entry, names: list[str]
) -> Iterator[Failure]:
    """Each member's own failure, and then the common ones."""
    element, size = group.element, len(names)
    if (model := source.word(element, "model")) not in MODELS:
        raise source.fault(element, f"the model {model!r} is none of {', '.join(MODELS)}")
    first = {"beta-factor": size, "MGL": 2}.get(model, 1)
    listed = _factors(source, element, first, size)
    levels = [1, size] if model == "beta-factor" else range(1, first + len(listed))
    counts = itertools.accumulate(math.comb(size, level) for level in levels)
    if any(count > MAX_COMBINATIONS for count in counts):
        cause = f"{group.name!r} has over {MAX_COMBINATIONS:,} combinations of members, the limit"
        raise source.fault(element, cause)
    factors = [expressions.probability(own, group.scope, "the factor") for own in listed]
    total = math.fsum(factor for factor, _ in factors)
    if model == "phi-factor" and abs(total - 1) > PHI_SUM_ERROR:
        raise source.fault(element, f"the factors of {group.name!r} sum to {total:.6g}, not 1")
    if model == "alpha-factor" and not total:
        raise source.fault(element, f"the factors of {group.name!r} are all zero")
    distribution = _only(source, element, "distribution")
    p, q = expressions.probability(distribution, group.scope, "the probability")
    is_brief = max(map(len, names)) <= LONGEST_LABEL
    labels = {name: name if is_brief else f"#{number}" for number, name in enumerate(names, 1)}
    terms = [expressions.terms.of(own, group.scope) for own in (distribution, *listed)]
    # Groups are one if a parameter gives their members' probability, and all else is the same.
    kind = (model, size, *(term.number for term in terms)) if terms[0].ties else group
    for level, share in zip(levels, _shares(model, factors, size), strict=True):
        number = expressions.terms.number((kind, level))
        term = Term(number, f"{group.name}[{level} of {size}]", True)
        for own in itertools.combinations(names, level):
            name = f"{group.name}[{'all' if level == size else ' '.join(labels[m] for m in own)}]"
            yield Failure(name, own, (share * p, 1 - share + share * q), term)


def _only(source: Source, group: Element, tag: str) -> Element:
    if len(found := group.findall(tag)) != 1:
        raise source.fault(group, f"a common-cause group needs one <{tag}>, not {len(found)}")
    return found[0]


def _factors(source: Source, group: Element, first: int, size: int) -> list[Element]:
    """The factors in the order of their levels, which run from `first` without a gap."""
    found, level = {}, first - 1
    for factor in (*group.iterfind("factor"), *group.iterfind("factors/*")):
        if factor.tag != "factor":
            raise source.unsupported(factor, "among the factors of a group")
        level = source.count(factor, "level") if "level" in factor.attrib else level + 1
        if level in found:
            raise source.fault(factor, f"level {level} has two factors")
        if not first <= level <= size:
            allowed = f"from {first} to {size}" if first < size else size
            raise source.fault(factor, f"the level must be {allowed} in this group, not {level}")
        found[level] = factor
    levels = range(first, max(found, default=first) + 1)
    for level in levels:
        if level not in found:
            raise source.fault(group, f"the factor of level {level} is missing")
    return [found[level] for level in levels]


def _shares(model: str, factors: list[Chances], size: int) -> list[float]:
    """For each level, the share of a member's probability that one of its failures has."""
    if model == "beta-factor":
        return [factors[0][1], factors[0][0]]
    if model == "phi-factor":
        return [factor for factor, _ in factors]
    if model == "MGL":
        totals, reached = [], 1.0
        for spreads, stops in (*factors, (0.0, 1.0)):
            totals.append(reached * stops)
            reached *= spreads
    else:  # the tests are not staggered
        weights = [level * factor for level, (factor, _) in enumerate(factors, 1)]
        totals = [weight / math.fsum(weights) for weight in weights]
    return [total / math.comb(size - 1, others) for others, total in enumerate(totals)]
