"""The values of parameters and of the expressions that give probabilities."""

import functools
import graphlib
import math
import operator
import sys
from collections.abc import Callable, Container
from decimal import Context, Decimal
from typing import NamedTuple
from xml.etree.ElementTree import Element

from credal.io.networks.openpsa import laws
from credal.io.networks.openpsa.laws import Chances
from credal.io.networks.openpsa.sharing import Terms
from credal.io.networks.openpsa.source import Entry, Names, Source
from credal.tolerances import SUM_ROUNDING

_DECIMALS = Context(prec=40)
_MANY = range(1, sys.maxsize)
_UNARY = ("acos", "asin", "atan", "cos", "cosh", "log", "log10", "sin", "sinh", "tan", "tanh")

# The numbers of arguments that each takes, and its function.
_OPERATIONS: dict[str, tuple[Container[int], Callable[..., float | Chances]]] = {
    **{name: ((1,), getattr(math, name)) for name in (*_UNARY, "sqrt", "ceil", "floor")},
    "pi": ((0,), lambda: math.pi),
    "neg": ((1,), operator.neg),
    "abs": ((1,), abs),
    "exp": ((1,), lambda x: (math.exp(x), -math.expm1(x))),
    "mod": ((2,), math.fmod),
    "pow": ((2,), math.pow),
    "add": (_MANY, lambda *xs: math.fsum(xs)),
    "sub": (_MANY, lambda x, *xs: math.fsum([x, *map(operator.neg, xs)])),
    "mul": (_MANY, lambda *xs: math.prod(xs)),
    "div": (_MANY, lambda *xs: functools.reduce(operator.truediv, xs)),
    "min": (_MANY, lambda *xs: min(xs)),
    "max": (_MANY, lambda *xs: max(xs)),
    "mean": (_MANY, lambda *xs: math.fsum(xs) / len(xs)),
    "not": ((1,), operator.not_),
    "and": (_MANY, lambda *xs: all(xs)),
    "or": (_MANY, lambda *xs: any(xs)),
    "eq": ((2,), operator.eq),
    "df": ((2,), operator.ne),
    "lt": ((2,), operator.lt),
    "gt": ((2,), operator.gt),
    "leq": ((2,), operator.le),
    "geq": ((2,), operator.ge),
    "exponential": ((2,), laws.exponential),
    "GLM": ((4,), laws.glm),
    "Weibull": ((4,), laws.weibull),
    "periodic-test": ((4, 5, 11), laws.periodic_test),
    "uniform-deviate": ((2,), laws.uniform_mean),
    "normal-deviate": ((2,), laws.normal_mean),
    "lognormal-deviate": ((2, 3), laws.lognormal_mean),
    "gamma-deviate": ((2,), laws.gamma_mean),
    "beta-deviate": ((2,), laws.beta_mean),
    "histogram": (
        range(3, sys.maxsize),
        lambda x, *xs: laws.histogram_mean([x, *xs[::2]], xs[1::2]),
    ),
}


class Undefined(NamedTuple):
    """What has no value, as a division by zero. It is no fault in a branch that is not taken."""

    element: Element
    cause: str


# A number comes with one less it, which a probability near one could not give back.
Value = Chances | Undefined


def literal(text: str) -> Chances:
    """A decimal number, and one less it."""
    x = float(text)
    return x, float(_DECIMALS.subtract(1, Decimal(text))) if 0.5 < x <= 1 else 1 - x


class Expressions:
    """Evaluates each parameter once, after those that it names, and then any expression."""

    def __init__(self, source: Source, parameters: Names, mission_time: float) -> None:
        self._source, self._parameters, self._mission_time = source, parameters, mission_time
        self._values: dict[Entry, Value] = {}
        needs = {
            entry: [parameters.find(own, entry.scope) for own in entry.element.iter("parameter")]
            for entry in parameters.entries.values()
        }
        try:
            order = list(graphlib.TopologicalSorter(needs).static_order())
        except graphlib.CycleError as error:
            cycle = error.args[1][::-1]
            names = " -> ".join(entry.name for entry in cycle[:10]) + " -> ..." * (len(cycle) > 10)
            raise source.fault(cycle[0].element, f"the parameters form a cycle: {names}") from None
        for entry in order:
            body = source.body(entry.element, "expression")
            self._values[entry] = self._value(body, entry.scope, 0)
        self.terms = Terms(source, parameters, order)

    def probability(self, holder: Element, scope: str, what: str) -> Chances:
        """The value of the expression in an element, which must lie between 0 and 1."""
        value = self._value(self._source.body(holder, "expression"), scope, 0)
        if isinstance(value, Undefined):
            raise self._source.fault(*value)
        p, q = value
        if 0 < p <= 1 and 0 < q <= 1:
            return value
        if not (0 <= p <= 1 + SUM_ROUNDING and q >= -SUM_ROUNDING):
            raise self._source.fault(holder, f"{what} is {p!r}, which is not between 0 and 1")
        return min(abs(p), 1.0), min(max(0.0, q), 1.0)

    def _value(self, element: Element, scope: str, depth: int) -> Value:
        source, tag = self._source, element.tag
        if tag in ("float", "int"):
            return self._number(element)
        if tag == "bool":
            return (1.0, 0.0) if source.truth(element) else (0.0, 1.0)
        if tag == "parameter":
            entry = self._parameters.find(element, scope)
            self._check_reference(element, entry.element.get("unit"))
            return self._values[entry]
        if tag == "system-mission-time":
            self._check_reference(element, "hours")
            return self._mission_time, 1 - self._mission_time
        if tag not in _OPERATIONS and tag not in ("ite", "switch"):
            raise source.unsupported(element, "in an expression")
        source.check_depth(element, depth)
        values = [self._value(own, scope, depth + 1) for own in self._arguments(element)]
        counts = {"ite": (3,), "switch": _MANY}.get(tag) or _OPERATIONS[tag][0]
        if len(values) not in counts:
            wanted = " or ".join(map(str, counts)) if isinstance(counts, tuple) else "more"
            raise source.fault(element, f"<{tag}> needs {wanted} arguments, but has {len(values)}")
        return _applied(element, values) if tag in _OPERATIONS else _chosen(values)

    def _number(self, element: Element) -> Chances:
        self._source.check_empty(element)
        text = self._source.word(element, "value")
        try:
            value = literal(text)
        except ValueError:
            value = math.nan, math.nan
        if not math.isfinite(value[0]) or "_" in text:
            raise self._source.fault(element, f"{text[:30]!r} is no finite number, such as 0.001")
        if element.tag == "int" and not value[0].is_integer():
            raise self._source.fault(element, f"{text[:30]!r} is no whole number")
        return value

    def _check_reference(self, element: Element, unit: str | None) -> None:
        self._source.check_empty(element)
        if unit and (wanted := element.get("unit", unit)) != unit:
            cause = f"it is in {unit}, not in {wanted}, and units are not converted"
            raise self._source.fault(element, cause)

    def _arguments(self, element: Element) -> list[Element]:
        """Its children, with each case or bin as its two expressions."""
        if element.tag not in ("switch", "histogram") or not len(element):
            return list(element)
        is_switch = element.tag == "switch"
        tag, pairs = ("case", element[:-1]) if is_switch else ("bin", element[1:])
        for pair in pairs:
            if pair.tag != tag or len(pair) != 2:
                raise self._source.fault(pair, f"expected a <{tag}> of two expressions")
        parts = [part for pair in pairs for part in pair]
        return [*parts, element[-1]] if is_switch else [element[0], *parts]


def _chosen(values: list[Value]) -> Value:
    """Conditions alternate with their values, and the default is last."""
    for condition, value in zip(values[::2], values[1::2], strict=False):
        if isinstance(condition, Undefined):
            return condition
        if condition[0]:
            return value
    return values[-1]


def _applied(element: Element, values: list[Value]) -> Value:
    known: list[Chances] = []
    for value in values:
        if isinstance(value, Undefined):
            return value
        known.append(value)
    if element.tag == "sub" and len(known) == 2 and known[0] == (1, 0):
        return known[1][1], known[1][0]
    try:
        found = _OPERATIONS[element.tag][1](*(x for x, _ in known))
    except (ValueError, ArithmeticError) as error:
        return Undefined(element, f"<{element.tag}> has no value: {error}")
    x, rest = found if isinstance(found, tuple) else (float(found), 1.0 - found)
    if not (math.isfinite(x) and math.isfinite(rest)):
        return Undefined(element, f"<{element.tag}> has no finite value")
    return x, rest
