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

include $(LANGUAGES:%=make/%.mk)

.PHONY: dist demo test lint clean examples test-across build-packages test-packages

dist: build-packages $(BINDINGS:%=dist-%)

examples: build-packages $(BINDINGS:%=example-%)

demo: examples
	python3 tests/demo.py

test: test-packages $(LANGUAGES:%=test-%) test-across

test-across: examples $(VENV)/.ready
	$(PYTHON) -m pytest tests

lint: test-packages $(LANGUAGES:%=lint-%)

build-packages:
	@scripts/system-packages build

test-packages:
	@scripts/system-packages test

$(VENV)/.ready: requirements-dev.txt
	python3 -m venv $(VENV)
	$(PYTHON) -m pip install --quiet --requirement $<
	@touch $@

clean:
	rm -rf build dist target node_modules
