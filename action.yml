name: okf
description: Checks that knowledge moves with the work and is never rewritten. Check out with fetch-depth 0 first.
inputs:
  path:
    description: The project or bundle to check. By default, every project that the change affects.
    default: ""
  base:
    description: The revision to compare with. By default, the right one for the event.
    default: ""
  exempt-label:
    description: A pull request with this label needs no update record.
    default: knowledge-exempt
  exempt-bots:
    description: Pull requests by these accounts, separated by commas, need no update record.
    default: dependabot[bot],renovate[bot]
  strict:
    description: Whether warnings fail the check.
    default: "false"
runs:
  using: composite
  steps:
    - uses: actions/setup-python@v6
      id: python
      with:
        python-version: "3.12"
        update-environment: false
    - name: Install okf
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -m venv "$RUNNER_TEMP/okf"
        scripts=$RUNNER_TEMP/okf/bin
        [ -d "$scripts" ] || scripts=$RUNNER_TEMP/okf/Scripts
        "$scripts/python" -m pip install --quiet "$GITHUB_ACTION_PATH"
    - name: Check the knowledge contract
      shell: bash
      env:
        OKF_PATH: ${{ inputs.path }}
        OKF_BASE: ${{ inputs.base }}
        OKF_LABEL: ${{ inputs.exempt-label }}
        OKF_BOTS: ${{ inputs.exempt-bots }}
        OKF_STRICT: ${{ inputs.strict }}
      run: |
        scripts=$RUNNER_TEMP/okf/bin
        [ -d "$scripts" ] || scripts=$RUNNER_TEMP/okf/Scripts
        options=(--label "$OKF_LABEL" --bots "$OKF_BOTS" --base "$OKF_BASE" --path "$OKF_PATH")
        [ "$OKF_STRICT" != true ] || options+=(--strict)
        "$scripts/okf" hook github "${options[@]}"
