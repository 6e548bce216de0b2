#!/bin/sh
# Installed by okf init, and removed by okf uninstall. Lines that you add are kept.
kept="${0%/*}/@@{event}.before-okf"
status=0
if [ -x "$kept" ] && ! cmp -s "$kept" "${0%/*}/@@event"; then
  "$kept" "$@" || status=$?
fi
@@call
[ "$status" = 0 ] || exit "$status"
