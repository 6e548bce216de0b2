#!/bin/sh
# Installed by okf init, and removed by okf uninstall. Lines that you add are kept.
okf=$(git config --get okf.command) || :
[ -x "$okf" ] || okf=$(command -v okf) || :
[ -z "$okf" ] || "$okf" hook post-checkout --after=@@event </dev/null || :
