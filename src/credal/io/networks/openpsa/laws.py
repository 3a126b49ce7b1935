"""The built-in failure laws, and the means of random deviates.

A law gives the chances of being failed and of working. Neither is found by subtraction from one,
so both keep their digits. Arguments outside a law's domain are a `ValueError` with the cause.
"""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from credal.arrays import Floats

Chances = tuple[float, float]


def _require(is_met: bool, cause: str) -> None:
    if not is_met:
        raise ValueError(cause)


def exponential(rate: float, time: float) -> Chances:
    """A constant rate of failure."""
    _require(min(rate, time) >= 0, "a rate or a time is negative")
    return -math.expm1(-rate * time), math.exp(-rate * time)


def glm(on_demand: float, rate: float, repair: float, time: float) -> Chances:
    """A part that may be failed at the start, and is repaired at a constant rate."""
    _require(0 <= on_demand <= 1, "the chance of failure on demand is not between 0 and 1")
    _require(min(rate, repair) >= 0, "a rate is negative")
    settled, fresh = exponential(total := rate + repair, time)
    _require(total < math.inf, "the rates are too large")
    down, up = (rate / total, repair / total) if total else (0.0, 0.0)
    return on_demand * fresh + down * settled, (1 - on_demand) * fresh + up * settled


def weibull(scale: float, shape: float, shift: float, time: float) -> Chances:
    """A rate of failure that changes with age."""
    _require(min(scale, shape) > 0, "the scale and the shape must be positive")
    _require(min(shift, time) >= 0, "a time is negative")
    try:
        return exponential(1.0, math.pow(max(time - shift, 0) / scale, shape))
    except OverflowError:
        return 1.0, 0.0


def periodic_test(*arguments: float) -> Chances:
    """A part whose failures only tests reveal, in the forms with 4, 5 and 11 arguments."""
    if len(arguments) == 4:
        return _repaired_at_once(*arguments)
    if len(arguments) == 5:
        rate, repair, period, first, time = arguments
        return _tested(rate, 0, repair, period, first, 0, 0, 1, 1, 0, time)
    return _tested(*arguments)


def _repaired_at_once(rate: float, period: float, first: float, time: float) -> Chances:
    _require(period > 0, "the time between tests must be positive")
    _require(first >= 0, "a time is negative")
    return exponential(rate, time if time <= first else (time - first) % period or period)


def _tested(
    rate: float,
    test_rate: float,
    repair: float,
    period: float,
    first: float,
    harm: float,
    duration: float,
    is_available: float,
    coverage: float,
    bad_restart: float,
    time: float,
) -> Chances:
    """A Markov chain on the states working, failed unseen, and in repair."""
    _require(period > 0, "the time between tests must be positive")
    _require(min(test_rate, repair, first) >= 0, "a rate or a time is negative")
    _require(0 <= duration <= period, "a test must last from 0 to the time between tests")
    shares = harm, coverage, bad_restart
    _require(min(shares) >= 0 and max(shares) <= 1, "a probability is not between 0 and 1")
    failed, working = exponential(rate, min(time, first))
    if time <= first:
        return failed, working

    def in_service(span: float) -> Floats:
        (fails, lasts), (repaired, waits) = exponential(rate, span), exponential(repair, span)
        again, restored = _after_repair(rate * span, repair * span)
        good = 1 - bad_restart
        from_repair = [good * restored, bad_restart * repaired + good * again, waits]
        return np.array([[lasts, fails, 0], [0, 1, 0], from_repair])

    def in_test(span: float) -> Floats:
        (fails, lasts), steps = exponential(test_rate, span), in_service(span)
        steps[1] = 0, 1 - coverage, coverage
        steps[0] = (harm + (1 - harm) * fails) * steps[1]
        steps[0, 0] = (1 - harm) * lasts
        return steps

    count, rest = divmod(time - first, period)
    state, steps = np.array([working, failed, 0]), in_test(duration) @ in_service(period - duration)
    for bit in reversed(f"{int(count):b}"):
        state = state @ steps if bit == "1" else state
        steps = steps @ steps
        steps /= steps.sum(1, keepdims=True)  # squaring would double the rounding each time
    if rest > duration:
        state = state @ in_test(duration) @ in_service(rest - duration)
    else:
        steps = in_test(rest)
        if not is_available:
            steps[0] = 0, 1, 0
        state = state @ steps
    return float(state[1] + state[2]), float(state[0])


def _after_repair(failures: float, repairs: float) -> Chances:
    """That a part in repair has failed again, and that it works, by the expected counts."""
    least, gap = min(failures, repairs), abs(failures - repairs)
    none = math.exp(-least)
    twice = none * _beyond_linear(least) if least < 1 else 1 - none * (1 + least)
    if not gap:
        return twice, repairs * none
    return twice + least * none * _beyond_linear(-gap) / gap, repairs * none * -math.expm1(
        -gap
    ) / gap


def _beyond_linear(x: float) -> float:
    """exp(x) - 1 - x."""
    if abs(x) >= 1:
        return math.expm1(x) - x
    return math.fsum(x**power / math.factorial(power) for power in range(2, 20))


def uniform_mean(low: float, high: float) -> float:
    """The middle of a range."""
    _require(low <= high, "its bounds are out of order")
    return (low + high) / 2


def normal_mean(mean: float, deviation: float) -> float:
    """As given."""
    _require(deviation >= 0, "the standard deviation is negative")
    return mean


def lognormal_mean(first: float, second: float, level: float | None = None) -> float:
    """Of the mean, an error factor and its level; or of the logarithm's mean and deviation."""
    if level is None:
        return math.exp(normal_mean(first, second) + second**2 / 2)
    _require(first > 0, "the mean must be positive")
    _require(second >= 1, "the error factor must be at least 1")
    _require(0 < level < 1, "the level must be between 0 and 1")
    return first


def gamma_mean(shape: float, scale: float) -> float:
    """Their product."""
    _require(min(shape, scale) > 0, "the shape and the scale must be positive")
    return shape * scale


def beta_mean(alpha: float, beta: float) -> Chances:
    """The mean, and one less it."""
    _require(min(alpha, beta) > 0, "the shapes must be positive")
    return alpha / (alpha + beta), beta / (alpha + beta)


def histogram_mean(bounds: Sequence[float], weights: Sequence[float]) -> float:
    """The weighted mean of the bins' middles."""
    middles = list(itertools.starmap(uniform_mean, itertools.pairwise(bounds)))
    _require(
        min(weights) >= 0 < max(weights), "the weights must be positive or zero, and not all 0"
    )
    return math.fsum(x * w for x, w in zip(middles, weights, strict=True)) / math.fsum(weights)
