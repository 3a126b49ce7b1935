"""Against the real pgmpy and pyAgrum."""

import numpy as np
import pyagrum as gum
import pytest
from pgmpy import readwrite
from pgmpy.factors.discrete import TabularCPD
from pgmpy.inference import VariableElimination
from reference import random_network
from test_formats import FARM

import credal

SEEN = {"Soil": "sand", "Rain": "dry"}


def test_round_trips():
    rng = np.random.default_rng(0)
    for _ in range(10):
        net = random_network(rng, members=1)
        assert credal.from_pgmpy(credal.to_pgmpy(net)) == net
        assert credal.from_pyagrum(credal.to_pyagrum(net)) == net


def test_their_answers_are_ours():
    assert credal.to_pgmpy(FARM).check_model()
    theirs = VariableElimination(credal.to_pgmpy(FARM)).query(["Crop"], SEEN, show_progress=False)
    assert theirs.values == pytest.approx([0.4, 0.6])
    model = credal.to_pyagrum(FARM)  # its tables die with it
    assert model.cpt("Crop")[SEEN] == pytest.approx([0.4, 0.6])


def test_a_pgmpy_table_may_order_its_parents_states_its_own_way():
    model = credal.to_pgmpy(FARM)
    names = {"Crop": ["good", "poor"], "Rain": ["wet", "damp", "dry"], "Soil": ["clay", "sand"]}
    values = FARM["Crop"].table[:, ::-1].T.reshape(2, 6)
    model.add_cpds(TabularCPD("Crop", 2, values, ["Rain", "Soil"], [3, 2], names))
    assert credal.query(credal.from_pgmpy(model), "Crop", SEEN).lower == pytest.approx([0.4, 0.6])


def crop(net):
    if "Crop" in net:
        return credal.query(net, "Crop", SEEN).lower
    return credal.query(net, "2", {"0": 1, "1": 0}).lower


@pytest.mark.parametrize("extension", ["bif", "bifxml", "net", "xdsl", "uai"])
def test_files_of_pyagrum(tmp_path, extension):
    path = str(tmp_path / f"a.{extension}")
    gum.saveBN(credal.to_pyagrum(FARM), path)
    assert crop(credal.load(path)) == pytest.approx([0.4, 0.6])
    if extension not in ("xdsl", "uai"):  # it reads these in an order of its own
        credal.save(FARM, path)
        assert crop(credal.from_pyagrum(gum.loadBN(path))) == pytest.approx([0.4, 0.6])


@pytest.mark.parametrize("kind", ["BIF", "XMLBIF", "NET", "XDSL"])
def test_files_of_pgmpy(tmp_path, kind):
    path = str(tmp_path / f"a.{kind}")
    getattr(readwrite, f"{kind}Writer")(credal.to_pgmpy(FARM)).write(path)
    assert crop(credal.load(path)) == pytest.approx([0.4, 0.6])
    credal.save(FARM, path)
    model = getattr(readwrite, f"{kind}Reader")(path).get_model()
    assert crop(credal.from_pgmpy(model)) == pytest.approx([0.4, 0.6])


@pytest.mark.parametrize("convert", [credal.to_pgmpy, credal.to_pyagrum])
def test_a_credal_network_is_refused(convert):
    with pytest.raises(credal.ModelError, match="imprecise"):
        convert(credal.contaminate(FARM, 0.1))
