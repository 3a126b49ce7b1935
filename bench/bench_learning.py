"""Learning Alarm from its own samples."""

import numpy as np
import pytest

import credal
from credal.cli import main


@pytest.mark.parametrize("rows", [10_000, 100_000, 1_000_000])
def test_learning_from_csv(benchmark, report, tmp_path, rows):
    path = tmp_path / "alarm.csv"
    main(["sample", "alarm", "-n", str(rows), "--seed", "0", "-o", str(path)])
    benchmark.pedantic(credal.learn, (path, credal.example("alarm")), rounds=2)
    report(f"{benchmark.stats['min']:.2f} s")


@pytest.mark.parametrize("share", [0.05, 0.3])
def test_em(benchmark, report, share):
    alarm, rng = credal.example("alarm"), np.random.default_rng(0)
    data = credal.sample(alarm, 10_000, seed=0)
    data = {name: np.where(rng.random(10_000) < share, None, own) for name, own in data.items()}
    benchmark.pedantic(credal.learn, (data, alarm, credal.Dirichlet(1)))
    report(f"{benchmark.stats['min']:.2f} s")
