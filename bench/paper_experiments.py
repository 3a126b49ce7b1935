"""The six experiments of Cano et al., Table 2: error against tree size and against time.

python bench/paper_experiments.py [--runs 10] [--out docs/figures]
"""

import argparse
import itertools
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from tqdm import tqdm

import credal

THRESHOLDS = [1e-7, 1e-6, 1e-5, 1e-4, 1e-3, 1e-2]
KINDS = ["binary", "standard"]


class Experiment(NamedTuple):
    network: str
    target: str
    evidence: dict
    triples: int  # rows with three vertices
    pairs: int  # rows with two

    @property
    def vertices(self):
        return 3**self.triples * 2**self.pairs


# The paper gives only the number of observations, so these are our choice.
ALARM_EVIDENCE = {
    "PRESS": "HIGH",
    "EXPCO2": "LOW",
    "MINVOL": "ZERO",
    "SAO2": "LOW",
    "PAP": "NORMAL",
    "FIO2": "NORMAL",
}
INSURANCE_EVIDENCE = {
    "GoodStudent": "False",
    "VehicleYear": "Older",
    "MakeModel": "Economy",
    "HomeBase": "City",
    "AntiTheft": "False",
    "OtherCar": "True",
    "SeniorTrain": "False",
    "Mileage": "TwentyThou",
    "Accident": "Mild",
}
EXPERIMENTS = [
    Experiment("alarm", "VENTTUBE", {}, 11, 1),
    Experiment("alarm", "EXPCO2", {}, 11, 0),
    Experiment("insurance", "RiskAversion", {}, 11, 0),
    Experiment("insurance", "DrivHist", {}, 11, 0),
    Experiment("alarm", "VENTTUBE", ALARM_EVIDENCE, 11, 1),
    Experiment("insurance", "DrivHist", INSURANCE_EVIDENCE, 10, 4),
]


def rows_that_matter(net, experiment):
    """(node, row, its non-zero states) for rows that are neither barren nor ruled out."""
    names = [experiment.target, *experiment.evidence]
    for name in names:
        names += [parent for parent in net[name].parents if parent not in names]
    for node in map(net.__getitem__, names):
        for row, states in enumerate(itertools.product(*node.parent_states)):
            given = zip(node.parents, states, strict=True)
            if all(experiment.evidence.get(parent, state) == state for parent, state in given):
                yield node.name, row, np.count_nonzero(node.rows.lower[row])


def random_credal_network(experiment, rng):
    """Section 5: each probability v of a chosen row is redrawn from [0, v], then normalised."""
    net = credal.example(experiment.network)
    rows = list(rows_that_matter(net, experiment))
    rows = [rows[index] for index in rng.permutation(len(rows))]
    triples = [row for row in rows if row[2] >= 3][: experiment.triples]
    pairs = [row for row in rows if row[2] >= 2 and row not in triples][: experiment.pairs]
    assert 3 ** len(triples) * 2 ** len(pairs) == experiment.vertices
    for chosen, count in ((triples, 3), (pairs, 2)):
        for name, row, _ in chosen:
            node, sets = net[name], list(net[name].rows)
            points = rng.random((count, len(node.states))) * node.rows.lower[row]
            sets[row] = credal.Vertices(points / points.sum(1, keepdims=True))
            net = net.replace(credal.Node(name, node.states, sets, node.parents))
    return net


def measure(experiment, runs, progress):
    """The mean of (error, peak nodes, seconds) for each kind and threshold."""
    results = np.zeros((runs, len(KINDS), len(THRESHOLDS), 3))
    for run in range(runs):
        question = (
            random_credal_network(experiment, np.random.default_rng(run)),
            experiment.target,
            experiment.evidence,
        )
        exact = credal.query(*question, method=credal.TreeElimination(), time_limit=600)
        for (k, kind), (t, threshold) in itertools.product(enumerate(KINDS), enumerate(THRESHOLDS)):
            start = time.perf_counter()
            method = credal.TreeElimination(kind, threshold)
            answer = credal.query(*question, method=method, time_limit=600)
            seconds = time.perf_counter() - start
            misses = [answer.lower - exact.lower, answer.upper - exact.upper]
            results[run, k, t] = np.sqrt(np.mean(np.square(misses))), answer.peak_nodes, seconds
            progress.update()
    return results.mean(0)


def draw(means, path):
    figure = Figure(figsize=(13, 8.5), layout="constrained")
    panels = figure.subfigures(3, 2).flat
    for number, (experiment, mean, panel) in enumerate(
        zip(EXPERIMENTS, means, panels, strict=True), 1
    ):
        panel.suptitle(
            f"Experiment {number} (Figure {number + 5}): {experiment.target}, "
            f"{len(experiment.evidence)} observed"
        )
        both = panel.subplots(1, 2, sharey=True)
        for axes, column, label in zip(both, (1, 2), ("peak nodes", "seconds"), strict=True):
            for kind, curve, marker in zip(KINDS, mean, "os", strict=True):
                axes.loglog(curve[:, column], curve[:, 0], marker=marker, label=kind)
            decades = np.log10(mean[..., column])
            axes.set_xlim(10 ** np.floor(decades.min()), 10 ** np.ceil(decades.max()))
            axes.set_xlabel(label)
            axes.tick_params(which="minor", labelbottom=False, labelleft=False)
        both[0].set_ylabel("error (equation 12)")
        both[0].legend()
    figure.savefig(path, dpi=80)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=10)
    parser.add_argument("--out", type=Path, default=Path("build"))
    options = parser.parse_args()
    with tqdm(
        total=len(EXPERIMENTS) * options.runs * len(KINDS) * len(THRESHOLDS), disable=None
    ) as progress:
        means = [measure(experiment, options.runs, progress) for experiment in EXPERIMENTS]
    print("experiment  kind      threshold  error     peak nodes  seconds")
    for number, mean in enumerate(means, 1):
        for kind, curve in zip(KINDS, mean, strict=True):
            for threshold, (error, peak, seconds) in zip(THRESHOLDS, curve, strict=True):
                print(
                    f"{number:<11} {kind:9} {threshold:<10.0e}",
                    f"{error:<9.2e} {peak:<11.0f} {seconds:.4f}",
                )
    options.out.mkdir(parents=True, exist_ok=True)
    draw(means, options.out / "paper-experiments.png")


if __name__ == "__main__":
    main()
