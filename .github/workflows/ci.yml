name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:
  # There is no lock file, so this finds what a dependency's new release breaks.
  schedule:
    - cron: "17 5 * * 1"

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6
        with:
          persist-credentials: false
          fetch-depth: 0 # Tests upgrade from the released commit.
      - uses: ./.github/actions/prepare
      - name: Let the agents' sandboxes start
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update -qq
          sudo apt-get install -qq --yes bubblewrap socat
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: python .ci/dev.py lint
      - run: python .ci/dev.py demo
      - run: python .ci/dev.py test
      - run: python .ci/dev.py test --jj none packages/taskmanager-exe
        if: runner.os == 'Linux'

  lowest:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6
        with:
          persist-credentials: false
      - uses: ./.github/actions/prepare
        with:
          jj: 0.37.0
      - run: python .ci/dev.py isolated --lowest

  workflows:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6
        with:
          persist-credentials: false
      - run: go run github.com/rhysd/actionlint/cmd/actionlint@v1.7.12
