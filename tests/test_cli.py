import json

import pytest

from credal.cli import main


@pytest.fixture
def run(capsys):
    def call(line, *more):
        status = main([*line.split(), *map(str, more)])
        return (status, *capsys.readouterr())

    return call


def test_query_prints_json(run):
    status, out, _ = run("query burglary -t Burglary -e JohnCalls=T -e MaryCalls=T --json")
    result = json.loads(out)
    assert status == 0 and result["states"] == ["T", "F"]
    assert result["lower"] == result["upper"] == pytest.approx([0.284172, 0.715828], abs=1e-6)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("query alarm -t lvfailure", "nearest is 'LVFAILURE'"),
        ("query alarm -t BP -e HR=high", "nearest is 'HIGH'"),
        ("query alarm -t BP -e HR", "NAME=VALUE"),
        ("query alarm -t BP -e HR=LOW -e HR=HIGH", "twice"),
        ("query absent.bif -t BP", "absent.bif"),
        ("query asia -t smoke -e either=no -e tub=yes", "probability zero"),
    ],
)
def test_an_error_is_one_line(run, line, cause):
    status, out, error = run(line)
    assert status == 1 and not out and cause in error and error.count("\n") == 1
