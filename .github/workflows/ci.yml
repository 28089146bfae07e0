name: CI

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 3 * * 1"
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.event_name }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: ${{ (github.event_name == 'push' || github.event_name == 'pull_request') && 40 || 300 }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip
      - name: Lint, types and tests
        if: github.event_name == 'push' || github.event_name == 'pull_request'
        run: .ci/run
      - name: The same, with the long sweeps
        if: github.event_name == 'schedule' || github.event_name == 'workflow_dispatch'
        run: .ci/run --long
