import io

import pytest
from matplotlib import pyplot, rc_context

import credal

NAME, STATE = r"$\nope{$", "_$a^^$"
NET = credal.Network([credal.Node(NAME, [STATE, "b"], [0.2, 0.8])])
FOUND = credal.sensitivity(NET, NAME, STATE)


def drawn(figure):
    with rc_context({"svg.fonttype": "none"}):
        figure.savefig(text := io.StringIO(), format="svg")
    pyplot.close(figure)
    return text.getvalue()


def test_names_stay_text():
    assert f"P({NAME}={STATE}) = 0.2" in drawn(credal.plot.derivatives(FOUND))
    function = FOUND.function(NAME, STATE)
    assert f"{STATE} takes over at 0.5" in drawn(credal.plot.against_entry(function))


def test_no_bars():
    found = credal.sensitivity(NET, NAME, STATE, {NAME: "b"})
    assert "derivative of the posterior" in drawn(credal.plot.derivatives(found))


def test_the_wrong_result():
    with pytest.raises(credal.QueryError, match="needs a SensitivityFunction"):
        credal.plot.against_entry(FOUND)
    with pytest.raises(credal.QueryError, match="needs a Sensitivity,"):
        credal.plot.derivatives(FOUND.function(NAME, STATE))
