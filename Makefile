# Each target sets up what it needs in .venv.
PYTHON ?= python3
BIN := .venv/bin
KERNELS := $(shell find src -name '*.pyx' -o -name '*.pxd' -o -name '*.h')

.PHONY: demo test lint bench compare fuzz dist clean

demo: .venv/built
	$(BIN)/credal query alarm --contaminate 0.05 --target LVFAILURE \
		--evidence HISTORY=TRUE --evidence BP=LOW

test: .venv/built .venv/has-test
	$(BIN)/pytest -q

lint: .venv/built .venv/has-test .venv/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check --quiet .
	PATH="$(BIN):$$PATH" cython-lint $(filter-out %.h,$(KERNELS))
	$(BIN)/mypy

bench: .venv/built .venv/has-test
	$(BIN)/pytest -q bench

compare: .venv/built .venv/has-test .venv/has-bench
	$(BIN)/python bench/compare.py

FUZZ_SECONDS ?= 300
fuzz: $(addprefix fuzz-,bif xml xdsl net uai json evid csv)
fuzz-%: .venv/built .venv/has-fuzz
	$(BIN)/python fuzz/run.py $* -max_total_time=$(FUZZ_SECONDS)

# The wheel is built from the sdist, and must answer a query outside the checkout.
dist: .venv/built .venv/has-lint
	rm -rf dist build/wheel-venv
	$(BIN)/python -m build --quiet
	$(BIN)/python -m venv build/wheel-venv
	build/wheel-venv/bin/pip install --quiet dist/*.whl
	cd / && "$(CURDIR)/build/wheel-venv/bin/credal" query asia --contaminate 0.05 --target either

clean:
	rm -rf .venv build dist src/*.egg-info
	find src -name '*.so' -delete

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --upgrade pip 'setuptools>=77' 'Cython>=3.1'
	$(BIN)/pip install --quiet --no-build-isolation --editable .
	touch $@

.venv/built: .venv/installed setup.py $(KERNELS)
	$(BIN)/python setup.py --quiet build_ext --inplace
	touch $@

.venv/has-%: .venv/installed
	$(BIN)/python -c "import tomllib; print(*tomllib.load(open('pyproject.toml', 'rb'))['project']['optional-dependencies']['$*'], sep='\n')" > $@.txt
	$(BIN)/pip install --quiet -r $@.txt
	mv $@.txt $@
