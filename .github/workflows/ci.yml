name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
      - name: Install LaTeX for the table test
        run: sudo apt-get update && sudo apt-get install -y --no-install-recommends texlive-latex-base texlive-latex-recommended
      - uses: actions/cache/restore@v5
        id: data
        with:
          path: ~/superbench-data
          key: data-${{ hashFiles('datasets.toml', 'superbench/datasets/**') }}
      # The hosts have outages. Without the data, the tests that need it skip.
      - name: Fetch the data sets
        id: fetch
        if: steps.data.outputs.cache-hit != 'true'
        continue-on-error: true
        run: |
          pip install .
          for name in bsds500 bsds500-ucm sbd ecssd; do SUPERBENCH_DATA=~/superbench-data superbench data fetch "$name"; done
      - uses: actions/cache/save@v5
        if: steps.fetch.outcome == 'success'
        with:
          path: ~/superbench-data
          key: ${{ steps.data.outputs.cache-primary-key }}
      - run: SUPERBENCH_DATA=~/superbench-data bash .ci/run

  other-systems:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest]  # macos-latest is on ARM.
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    env:
      SUPERBENCH_OFFLINE: "1"
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
      - run: pip install -e ".[test]"
      - run: superbench run
      - run: pytest -n auto
