"""Coverage-guided fuzzing of one reader: `python fuzz/run.py bif -max_total_time=300`.

Any exception but a CredalError is a fault, and so is a network that does not survive being saved.
The corpus, and each input that finds a fault, go under build/fuzz.
"""

import contextlib
import shutil
import sys
import tempfile
import warnings
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["credal"]):
    import credal

ROOT = Path(__file__).resolve().parents[1]


def read_network(path):
    try:
        net = credal.load(path)
    except credal.FormatError as error:
        assert str(error)
        return
    for copy in (path, path.with_suffix(".json")):
        try:
            credal.save(net, copy)
        except credal.FormatError:
            continue
        again = credal.load(copy)
        assert again == net or (copy.suffix == ".uai" and not net.is_precise)


def read_data(path):
    with contextlib.suppress(credal.CredalError):
        credal.learn(path, [("Soil", "Crop")] if path.stat().st_size % 2 else [], progress=False)


def read_evidence(path):
    with contextlib.suppress(credal.FormatError):
        credal.load_evidence(path, credal.example("alarm") if path.stat().st_size % 2 else None)


def main(extension, *flags):
    corpus = ROOT / "build" / "fuzz" / extension
    corpus.mkdir(parents=True, exist_ok=True)
    for seed in (ROOT / "tests" / "samples").glob(f"*.{extension}"):
        shutil.copy(seed, corpus)
    read = {"csv": read_data, "evid": read_evidence}.get(extension, read_network)
    warnings.simplefilter("error", RuntimeWarning)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / f"input.{extension}"

        def try_input(data):
            path.write_bytes(data)
            read(path)

        defaults = ["-timeout=10", "-rss_limit_mb=3000", f"-artifact_prefix={corpus}-"]
        atheris.Setup([sys.argv[0], str(corpus), *defaults, *flags], try_input)
        atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
