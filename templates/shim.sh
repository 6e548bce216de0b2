#!/bin/sh
# Written by okf migrate --shims. It runs okf's version of this ClineFlow command.
okf=$(git config --get okf.command)
[ -x "$okf" ] || okf=$(command -v okf-knowledge)
if [ -z "$okf" ]; then
  echo "ERROR: okf is not installed. Install it, then run 'okf init'." >&2
  exit 1
fi
exec "${okf%/*}/@@program" "$@"
