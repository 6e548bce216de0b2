okf=$(git config --get okf.command) || :
[ -x "$okf" ] || okf=$(command -v okf) || :
if [ -z "$okf" ]; then
  echo "okf is not installed where it was, nor on the path, so the @@event hook did not run it." >&2
  echo "Install okf and run 'okf init' again. To commit once without the check: git commit --no-verify" >&2
  @@failure
fi
[ -z "$okf" ] || "$okf" hook @@event "$@" </dev/null || @@failure
