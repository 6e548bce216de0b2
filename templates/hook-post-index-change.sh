#!/bin/sh
# Installed by okf init, and removed by okf uninstall. Lines that you add are kept.
# Acts when Git has changed the working tree, unless it is making a commit or replaying one in a rebase.
if [ "$1" = 1 ] && [ -z "${GIT_INDEX_FILE-}" ] && dir=$(git rev-parse --git-dir) && [ ! -e "$dir/index.lock" ] &&
  { [ ! -e "$dir/rebase-merge/done" ] || [ -e "$dir/REBASE_HEAD" ]; } &&
  # After a checkout, okf's post-checkout hook does the same work.
  ! { ps -o args= -p "$PPID" 2>/dev/null | grep -Eq '^([^ ]*/)?git (switch|checkout) ' &&
    [ -x "${0%/*}/post-checkout" ] && grep -q "by okf init" "${0%/*}/post-checkout"; }; then
  okf=$(git config --get okf.command) || :
  [ -x "$okf" ] || okf=$(command -v okf) || :
  [ -z "$okf" ] || "$okf" hook post-checkout --after=@@event </dev/null || :
fi
