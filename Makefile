# Each language's rules are in make/<language>.mk. docs/contributing.md lists the targets.

SHELL := bash
.SHELLFLAGS := -eu -o pipefail -c
.DEFAULT_GOAL := dist
.DELETE_ON_ERROR:
.NOTPARALLEL:

# PROFILE=dev builds faster while you work on a binding. What ships is `release`.
PROFILE ?= release
CARGO_TARGET_DIR ?= $(CURDIR)/target
export CARGO_TARGET_DIR
ARTIFACTS := $(CARGO_TARGET_DIR)/$(if $(filter dev,$(PROFILE)),debug,$(PROFILE))

# A private virtual environment for the Python tools and tests.
VENV := $(CURDIR)/build/venv
PYTHON := $(VENV)/bin/python

LANGUAGES := rust python node php
BINDINGS := python node php

include $(LANGUAGES:%=make/%.mk) make/edge.mk make/cli.mk make/bench.mk make/checks.mk make/platforms.mk
include make/windows.mk make/macos.mk

.PHONY: dist demo test lint clean examples libraries test-across test-installs build-packages test-packages

dist: libraries $(BINDINGS:%=dist-%) dist-cli

examples: libraries $(BINDINGS:%=example-%)

# In one call, so that their frameworks compile on the other cores while the core does.
libraries: build-packages
	cargo build --locked --profile $(PROFILE) --package fiscalhook-node --package fiscalhook-php

demo: examples
	python3 tests/demo.py

# Each language's runner writes here how many vectors it ran.
test: export FISCALHOOK_VECTOR_REPORT := $(CURDIR)/build/vector-runs
test: test-packages
	rm -rf $(FISCALHOOK_VECTOR_REPORT) && mkdir -p $(FISCALHOOK_VECTOR_REPORT)
	scripts/with-servers $(MAKE) $(LANGUAGES:%=test-%) test-across demo
	scripts/compare-vector-runs $(FISCALHOOK_VECTOR_REPORT)

test-across: dist examples example-platform $(PY_BUILD)/installed $(NODE_SQLITE) build/php-psr/psr.so
	scripts/with-servers $(PYTHON) -m pytest tests --ignore tests/installs --ignore tests/platforms

# Apart from `test`, because each install from source compiles the core again.
test-installs: test-packages dist $(NODE_TOOLS)
	$(PYTHON) -m pytest tests/installs

lint: test-packages $(LANGUAGES:%=lint-%)

build-packages:
	@scripts/system-packages build

test-packages:
	@scripts/system-packages test

# Building needs only maturin.
$(VENV)/.builds: requirements-dev.txt
	python3 -m venv $(VENV)
	$(PYTHON) -m pip install --quiet "$$(grep ^maturin $<)"
	@touch $@

$(VENV)/.ready: requirements-dev.txt $(VENV)/.builds
	$(PYTHON) -m pip install --quiet --requirement $<
	@touch $@

clean:
	rm -rf build dist target node_modules
