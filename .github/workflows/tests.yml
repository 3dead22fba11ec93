# Runs without the reference data, so comparisons with it skip, as do tests whose program the runner lacks.
name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

env:
  PYTHONUTF8: "1"

jobs:
  lint:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: make lint

  test:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-latest, python: "3.11", extras: "dev,spark" }
          - { os: macos-latest, python: "3.13", extras: dev }
          # Windows has no POSIX permissions.
          - { os: windows-latest, python: "3.12", extras: dev, options: -k "not keeps_a_link_and_the_permissions" }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 40
    steps:
      # Links name their files by content, so line ends must stay as they are.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - if: contains(matrix.extras, 'spark')
        uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: "17"
      - run: python -m pip install --editable ".[${{ matrix.extras }}]"
      - run: python -m pytest --numprocesses 2 --dist loadgroup ${{ matrix.options }}
