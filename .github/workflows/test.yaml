name: Test

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        include:
          - { kubernetes: 1.34.3, node: 24 }
          - { kubernetes: 1.30.3, node: 20 }
    env:
      KUBERNETES_VERSION: ${{ matrix.kubernetes }}
    steps:
      - uses: actions/checkout@v7
        with:
          # `make upgrade` builds the earlier releases from their commits.
          fetch-depth: 0
      - uses: actions/setup-node@v7
        with:
          node-version: ${{ matrix.node }}
          cache: npm
      - uses: mamba-org/setup-micromamba@v3
      - run: make test
      - run: make mutations
      - run: make upgrade
      - run: make browser CHROMIUM=/usr/bin/google-chrome
      - run: sudo apt-get update
      - run: sudo scripts/unpack-alertmanager.sh
      - run: make on-call ALERTMANAGER=.tools/alertmanager/usr/bin/prometheus-alertmanager
      - run: scripts/unpack-promtool.sh
      - run: make promtool PROMTOOL=.tools/promtool/usr/bin/promtool

  kind:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: 24
          cache: npm
      - uses: mamba-org/setup-micromamba@v3
      - uses: helm/kind-action@v1
        with:
          install_only: true
      - run: make e2e-kind
