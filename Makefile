PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin

.PHONY: app demo test lint notebooks peer transkun

app: .venv/.app
	$(BIN)/python -m tonesense

demo: .venv/.base
	$(BIN)/python -m piano_notes recognize examples/piano.flac --midi demo/piano.mid --plot demo/piano.png
	$(BIN)/python -m iowa_instruments identify examples/oboe.flac examples/cello.flac --midi demo --plot demo
	@echo "The MIDI files and the plots are in demo/"

test: .venv/.full
	$(BIN)/python -m pytest

lint: .venv/.full
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	npx --yes @biomejs/biome@2.6.13 ci
	npx --yes --package typescript@7.1.2 tsc

# Refresh the notebooks' outputs at full size: make notebooks DATA=DIR. Finished runs in runs/ are reused.
notebooks: .venv/.full
	$(BIN)/python -m benchmarks.piano_thesis --data "$(DATA)"
	$(BIN)/python -m benchmarks.iowa_thesis --data "$(DATA)"
	TONESENSE_FULL_SIZE=1 TONESENSE_DATA="$(abspath $(DATA))" $(BIN)/python -m benchmarks.notebooks notebooks/*.ipynb

# Basic Pitch, for the benchmarks. Its own dependency list would pull in an old TensorFlow.
peer:
	$(PYTHON) -m venv .venv-basic-pitch
	.venv-basic-pitch/bin/pip install -q --no-deps basic-pitch
	.venv-basic-pitch/bin/pip install -q onnxruntime librosa mir_eval pretty_midi 'resampy<0.4.3' scikit-learn 'setuptools<81'

# Transkun, likewise. It needs none of torchaudio's compiled parts, which load only beside their own version of torch.
transkun:
	$(PYTHON) -m venv .venv-transkun
	.venv-transkun/bin/pip install -q torch==2.13.0  # later ones lack torch.jit.script
	.venv-transkun/bin/pip install -q --no-deps transkun torchaudio
	.venv-transkun/bin/pip install -q numpy scipy pretty-midi mir-eval pydub audioop-lts soxr moduleconf ncls soundfile 'setuptools<81'
	rm -f .venv-transkun/lib/*/site-packages/torchaudio/lib/*.so

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.base: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q --disable-pip-version-check -e .
	touch $@

.venv/.app: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q --disable-pip-version-check -e '.[app]'
	touch $@

.venv/.full: pyproject.toml requirements.txt | $(BIN)/python
	$(BIN)/pip install -q --disable-pip-version-check -r requirements.txt
	touch $@
