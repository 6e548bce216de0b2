#!/bin/sh
# Installed by okf init, and removed by okf uninstall. Your own hook, if you had one, is @@{event}.before-okf.
kept="${0%/*}/@@{event}.before-okf"
status=0
if [ -x "$kept" ]; then
  "$kept" "$@" || status=$?
fi
okf=$(git config --get okf.command)
[ -x "$okf" ] || okf=$(command -v okf)
if [ -z "$okf" ]; then
  echo "okf is not installed where it was, nor on the path, so the @@{event} hook did nothing." >&2
  echo "Install okf and run 'okf init' again. To commit once without the check: git commit --no-verify" >&2
  @@failure
fi
"$okf" hook @@event "$@" </dev/null || @@failure
exit $status
