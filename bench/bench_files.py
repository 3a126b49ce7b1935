"""Loading BIF files, beside pyAgrum."""

import gzip
import re
import timeit

import pyagrum as gum
import pytest

import credal


@pytest.mark.parametrize("copies", [1, 10])
def test_munin(shared, report, tmp_path, copies):
    text = gzip.decompress((shared / "networks" / "munin.bif.gz").read_bytes()).decode()
    path = tmp_path / "munin.bif"
    path.write_text(text)
    names = {node.name for node in credal.load(path)}
    body = re.split(r"(\w+)", text[text.index("variable") :])
    more = (word + f"_{n}" * (word in names) for n in range(1, copies) for word in body)
    path.write_text(text + "".join(more))
    ours = min(timeit.repeat(lambda: credal.load(path), number=1, repeat=3))
    report(f"{path.stat().st_size / 1e6:.1f} MB in {ours:.2f} s")
    if copies == 1:  # the larger file takes pyAgrum minutes
        report(f"pyAgrum takes {timeit.timeit(lambda: gum.loadBN(str(path)), number=1):.2f} s")
