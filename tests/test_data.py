"""Reading CSV files and frames."""

import io

import pandas as pd
import polars as pl
import pytest

import credal
from credal.io.spreadsheets import write_rows

CLEAN = "Größe,Code\nNone,01\nNA,1\nTRUE,1.0\nNone,\nNA,01\n"
ARC = [("Größe", "Code")]


@pytest.fixture
def learn(tmp_path):
    def call(content, structure=ARC, **options):
        data = content if isinstance(content, bytes) else content.encode()
        (tmp_path / "data.csv").write_bytes(data)
        return credal.learn(tmp_path / "data.csv", structure, **options)

    return call


def test_cells_are_text(learn):
    net = learn(CLEAN)
    assert net["Größe"].states == ("NA", "None", "TRUE") and net["Code"].states == (
        "1",
        "01",
        "1.0",
    )
    assert net["Größe"].rows[0].lower.tolist() == [2 / 7, 2 / 7, 1 / 7]
    assert learn(CLEAN, missing="NA")["Größe"].states == ("None", "TRUE")


@pytest.mark.parametrize(
    "content",
    [
        *(CLEAN.replace(",", separator) for separator in (";", "\t", "|", " , ")),
        *(CLEAN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "cp1252")),
        *(CLEAN.replace("\n", end) for end in ("\r\n", "\r", "\n\n", "\n,\n", ",,\n", "\n  \n")),
        *(title + CLEAN for title in ("Survey\n\n", "Survey,\n,\n", "sep=,\n")),
        "Survey, May\n" + CLEAN.replace(",", ";"),
        CLEAN.replace("None", '"None"').rstrip(),
        CLEAN.replace("NA,1\n", "NA,1\nGröße,Code\n"),
    ],
)
def test_a_file_as_people_save_it(learn, content):
    assert learn(content) == learn(CLEAN) == learn(content, learn(CLEAN))
    if content[:7] != "Survey," and content[:3] != "sep":
        assert learn(content, []) == learn(CLEAN, [])


def test_another_code_page_can_be_named(learn):
    assert learn("Цвет\nда\n".encode("cp1251"), [], encoding="cp1251")["Цвет"].states == ("да",)


def test_letter_case(learn):
    text = "Gene\nAA\nAa\nAA\n"
    with pytest.raises(credal.FormatError, match="line 3.*'AA' and 'Aa'.*merge.*keep"):
        learn(text, [])
    kept = learn(text, [], case="keep")
    assert kept["Gene"].states == ("AA", "Aa") and learn(text, kept) == kept
    assert learn(text, [], case="merge")["Gene"].states == ("AA",)
    assert learn(CLEAN.upper().replace("GRÖSSE", "größe"), learn(CLEAN)) == learn(CLEAN)
    with pytest.raises(credal.FormatError, match="line 2: 'Gene' has no state 'aa'"):
        learn("Gene\naa\n", kept)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no header"),
        ("Title\nGröße,Cod\nNA,1\n", "line 2: no column is 'Code'; the nearest is 'Cod'"),
        (CLEAN + "\nNon,1\n", "line 8: 'Größe' has no state 'Non'"),
        (CLEAN + "NA\n", "line 7: the header has 2 cells, but this row has 1"),
        (CLEAN + "NA,1,1\n", "line 7"),
        (CLEAN + 'NA,"1\nNA,1\n', "line 7: a quotation mark is never closed"),
        ("Größe,Code,Code\nNA,1,1\n", "two columns"),
        (b"PK\3\4\0\0", "not text"),
    ],
)
def test_a_fault_is_named(learn, content, cause):
    net = learn(CLEAN)
    with pytest.raises(credal.FormatError, match=cause):
        learn(content, net)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, dict])
def test_frames(learn, frame):
    data = {"A": ["x", None, "y", "x"], "B": [1, 2, None, 2], "C": [True, False, None, True]}
    net = learn("A,B,C\nx,1,True\n,2,False\ny,,\nx,2,True\n", [("A", "B")])
    assert credal.learn(frame(data), [("A", "B")]) == net == credal.learn(frame(data), net)
    assert credal.learn(pd.DataFrame(data).convert_dtypes(), net) == net
    cases = credal.sample(asia := credal.example("asia"), 20, seed=0)
    assert credal.learn(frame(cases), asia) == credal.learn(cases, asia)


def test_categories_keep_their_order_and_their_unseen_states():
    states = ["low", "mid", "high"]
    for frame in (
        pd.DataFrame({"A": pd.Categorical(["high", "low"], states)}),
        pl.DataFrame({"A": pl.Series(["high", "low"], dtype=pl.Enum(states))}),
    ):
        assert list(credal.learn(frame, [])["A"].states) == states


def test_written_cells_are_no_formulas_and_read_back(learn):
    states, text = ["=1+1", "-5", "+", "'@a"], io.StringIO()
    write_rows(text, [["@A"], *([state] for state in states)])
    assert text.getvalue().split() == ["'@A", "'=1+1", "-5", "'+", "''@a"]
    assert set(learn(text.getvalue(), [])["@A"].states) == set(states)
