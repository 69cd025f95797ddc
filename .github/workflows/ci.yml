name: ci

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
      - uses: mamba-org/setup-micromamba@v3
      - uses: actions/cache@v5
        with:
          path: build/ccache
          key: ccache-${{ github.sha }}
          restore-keys: ccache-
      - run: .ci/run
      - name: Replay the corpus
        run: scripts/run replay corpus --format github

  nightly:
    if: github.event_name == 'schedule' || github.event_name == 'workflow_dispatch'
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    env:
      SHARD: ${{ matrix.shard }}/4
    steps:
      - uses: actions/checkout@v7
      - uses: mamba-org/setup-micromamba@v3
      - uses: actions/cache/restore@v5
        with:
          path: build/ccache
          key: ccache-${{ github.sha }}
          restore-keys: ccache-
      - name: Fuzz
        run: scripts/run fuzz --seed "$GITHUB_RUN_ID" --time 30m --shard "$SHARD" --findings found --format github
      - name: Sweep
        if: ${{ !cancelled() }}
        run: scripts/run sweep --shard "$SHARD" --findings found --format github
      - name: Fuzz ExecuTorch
        if: ${{ !cancelled() }}
        run: >-
          scripts/fuzz-executorch --seed "$GITHUB_RUN_ID" --time 10m --shard "$SHARD"
          --known corpus/known/executorch --findings found/executorch --format github
      - uses: actions/upload-artifact@v7
        if: failure()
        with:
          name: findings-${{ matrix.shard }}
          path: found
