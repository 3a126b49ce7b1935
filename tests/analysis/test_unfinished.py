"""What an analysis returns before it is done."""

import json

import pytest

import credal

ASIA = credal.example("asia")


def interrupted(function, *question):
    """The first report of progress, and the result of Ctrl-C at that moment."""
    reports = []

    def stop(report):
        reports.append(report)
        raise KeyboardInterrupt

    with pytest.raises(credal.Interrupted) as caught:
        function(*question, progress=stop)
    result = caught.value.result
    assert reports[0].status is credal.Status.RUNNING
    assert result.status is result.statistics.status is credal.Status.INTERRUPTED
    return result


def test_dependent_events_keep_the_importance_so_far():
    found, whole = interrupted(credal.importance, ASIA, "either"), credal.importance(ASIA, "either")
    assert tuple(found["tub"].birnbaum) == tuple(whole["tub"].birnbaum)
    assert tuple(found["lung"].birnbaum) == (-1, 1)


def test_robustness_keeps_its_bracket():
    found = interrupted(credal.robustness, ASIA, "asia")
    assert found.lower < 0.49 < found.upper


def test_an_infinite_gap_is_valid_json():
    found = interrupted(credal.importance, ASIA, "either").to_dict()
    assert json.loads(json.dumps(found, allow_nan=False))["lung"]["reduction"]["gap"] is None
