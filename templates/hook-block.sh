# Added by okf init: runs the rest of this script, then okf hook @@event. okf uninstall takes it out.
case ${OKF_IN_HOOK-}:${0##*[/\\]} in :@@event | :@@event.*)
  # A tool that has moved this script aside may call it again from the lines below.
  [ "${OKF_MOVED_HOOK-}" != "$PWD/$0" ] || exit 0
  [ "${0##*[/\\]}" = @@event ] || export OKF_MOVED_HOOK="$PWD/$0"
  status=0
  OKF_IN_HOOK=1 "$(dirname "$0")/${0##*[/\\]}" "$@" || status=$?
@@call
  exit "$status"
esac
unset OKF_IN_HOOK
