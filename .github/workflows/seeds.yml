# The property and model tests have fixed seeds in CI. Here they get new ones, which the step's name shows.
name: Fresh seeds

on:
  schedule:
    - cron: "43 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    env:
      TEST_SEED: ${{ github.run_id }}
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6
        with:
          persist-credentials: false
      - uses: ./.github/actions/prepare
      - name: TEST_SEED=${{ github.run_id }}
        run: python .ci/dev.py test -m "hypothesis or model" --hypothesis-seed "$TEST_SEED"
