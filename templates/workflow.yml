name: okf

on:
  pull_request:
    types: [opened, reopened, synchronize, labeled, unlabeled]
  merge_group:
  push:
    branches: [@@branch]

permissions:
  contents: read

jobs:
  knowledge:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # The check needs the merge base.
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install okf
        env:
          OKF_SOURCE: @@source
        run: |
          case "$OKF_SOURCE" in "" | git+@*)
            echo "::error::OKF_SOURCE names an empty repository variable. A pull request from a fork gets none, so write the value in this workflow."
            exit 1
          esac
          python -m pip install "$OKF_SOURCE"
      - name: Check the knowledge contract
        run: okf hook github --label knowledge-exempt --bots "dependabot[bot],renovate[bot]"
