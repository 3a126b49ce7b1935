"""What may stand for one variable's evidence."""

from collections import Counter
from types import MappingProxyType

import numpy as np
import pandas as pd
import pytest

import credal

NET = credal.Network(
    [
        credal.Node("A", [0, 1], [0.25, 0.75]),
        credal.Node("B", [0, 1, 2], [[0.5, 0.25, 0.25], [0.1, 0.1, 0.8]], ["A"]),
    ]
)


@pytest.mark.parametrize(
    "weights",
    [
        {"0": 0.8, "1": 0.2},
        Counter("001"),
        MappingProxyType({0: True, 1: False}),
        pd.Series([1, 0, 0]),
        pd.DataFrame({"0": [0.8], "1": [0.2]}),
        credal.query(NET, "B"),
    ],
    ids=lambda weights: type(weights).__name__,
)
def test_weights_are_never_read_as_states(weights):
    with pytest.raises(credal.QueryError, match="evidence for 'B'.*Likelihood"):
        credal.query(NET, "A", {"B": weights})
    with pytest.raises(credal.QueryError, match="event for 'B'"):
        credal.probability(NET, {"B": weights})


def test_a_collection_means_one_of_these():
    for states in ([0, 1], ("1", "0"), {0, 1}, np.arange(2), dict.fromkeys("01").keys()):
        assert credal.query(NET, "A", {"B": states})["0"] == pytest.approx((5 / 9, 5 / 9))
