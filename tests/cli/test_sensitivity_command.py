import json

import pytest

import credal
from credal.cli import main

COMMAND = ["sensitivity", "asia", "-t", "lung", "--state", "yes", "-e", "xray=yes"]
FOUND = credal.sensitivity(credal.example("asia"), "lung", "yes", {"xray": "yes"})


@pytest.mark.parametrize(
    ("more", "result"),
    [
        ([], FOUND),
        (
            ["--entry", "lung=yes", "--given", "smoke=no"],
            FOUND.function("lung", "yes", {"smoke": "no"}),
        ),
    ],
    ids=["ranking", "function"],
)
def test_text_json_and_picture(more, result, tmp_path, capsys):
    assert main([*COMMAND, *more, "--plot", str(tmp_path / "out.png")]) == 0
    assert capsys.readouterr().out == f"{result}\n"
    assert (tmp_path / "out.png").read_bytes().startswith(b"\x89PNG")
    assert main([*COMMAND, *more, "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == result.to_dict()


@pytest.mark.parametrize(
    ("more", "message"),
    [
        (["--contaminate", "0.1"], "use explain"),
        (["--given", "smoke=no"], "needs --entry"),
        (["--entry", "lung"], "NAME=VALUE"),
        (["--entry", "lung=yes"], "its parent 'smoke'"),
        (["--entry", "lung=yes", "--given", "smoke=no", "--given", "smoke=yes"], "twice"),
    ],
)
def test_faults(more, message, capsys):
    assert main([*COMMAND, *more]) == 1
    assert message in capsys.readouterr().err
