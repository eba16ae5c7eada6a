name: CI
on: [push, pull_request]
permissions:
  contents: read
jobs:
  ci:
    runs-on: ubuntu-22.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      # The build gets nvcc and the other toolchains through it.
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run
