"""Learning networks from their own samples."""

import timeit

import numpy as np
import pyagrum as gum
import pytest
from bench_precise import both

import credal
from credal.cli import main


@pytest.mark.parametrize("rows", [10_000, 100_000, 1_000_000])
def test_learning_from_csv(benchmark, report, tmp_path, rows):
    path = tmp_path / "alarm.csv"
    main(["sample", "alarm", "-n", str(rows), "--seed", "0", "-o", str(path)])
    benchmark.pedantic(credal.learn, (path, credal.example("alarm")), rounds=2)
    report(f"{benchmark.stats['min']:.2f} s")


@pytest.mark.parametrize(
    ("name", "rows"),
    [("alarm", 5000), ("alarm", 20_000), ("alarm", 100_000), ("andes", 5000), ("andes", 50_000)],
)
def test_beside_pyagrum(shared, report, tmp_path, name, rows):
    (net, theirs), path = both(shared, name), str(tmp_path / "cases.csv")
    main(["sample", str(shared / "networks" / f"{name}.bif.gz"), "-n", str(rows), "-o", path])

    def learn_theirs():
        learner = gum.BNLearner(path, theirs)
        learner.setNumberOfThreads(1)
        learner.useSmoothingPrior(1)
        learner.learnParameters(theirs.dag())

    ours, other = (
        min(timeit.repeat(learn, number=1, repeat=5))
        for learn in (lambda: credal.learn(path, net, credal.Dirichlet(1)), learn_theirs)
    )
    report(f"{ours * 1e3:.0f} ms, pyAgrum {other * 1e3:.0f} ms, ratio {ours / other:.2f}")


def test_bins(benchmark, report, tmp_path):
    path, names = tmp_path / "numbers.csv", ",".join(f"X{n}" for n in range(20))
    numbers = np.random.default_rng(0).normal(size=(100_000, 20))
    np.savetxt(path, numbers, "%.6f", ",", header=names, comments="")
    benchmark.pedantic(credal.learn, (path, []), {"bins": 5})
    report(f"{benchmark.stats['min']:.2f} s")


@pytest.mark.parametrize("share", [0.05, 0.3])
def test_em(benchmark, report, share):
    alarm, rng = credal.example("alarm"), np.random.default_rng(0)
    data = credal.sample(alarm, 10_000, seed=0)
    data = {name: np.where(rng.random(10_000) < share, None, own) for name, own in data.items()}
    benchmark.pedantic(credal.learn, (data, alarm, credal.Dirichlet(1)))
    report(f"{benchmark.stats['min']:.2f} s")
