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

env:
  # The default builds of torch are for CUDA, and take several GB each.
  PIP_EXTRA_INDEX_URL: https://download.pytorch.org/whl/cpu
  UV_TORCH_BACKEND: cpu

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
      - uses: mamba-org/setup-micromamba@v2
        if: github.event_name == 'schedule' || github.event_name == 'workflow_dispatch'
      - name: The same, with the long sweeps
        if: github.event_name == 'schedule' || github.event_name == 'workflow_dispatch'
        run: .ci/run --long

  wheel:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: scripts/wheel
      - name: Compile a model with it
        run: |
          python3 -m venv "$RUNNER_TEMP/venv"
          "$RUNNER_TEMP/venv/bin/pip" install dist/*.whl
          "$RUNNER_TEMP/venv/bin/torch-mlir-static" compile test/Cases/minilm-ones.mlir --output-type tosa
      - uses: actions/upload-artifact@v4
        with:
          name: wheel
          path: dist/*.whl
