name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  # What needs no database server. `.ci/run` has the rest, on Debian.
  portable:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.10"
      - uses: actions/setup-node@v5
        with:
          node-version: 20
      - run: python scripts/test-portable rust
      - run: |
          python -m pip install ./bindings/python --requirement scripts/portable-requirements.txt
          python scripts/test-portable python
      - run: |
          node bindings/node/build.js
          python scripts/test-portable node

  semver:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - run: make check-semver
