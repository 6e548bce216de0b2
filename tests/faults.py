"""Runs okf in a forked process that dies, or whose disk fails, at a chosen write."""

import errno
import os
import sys

KILLED = 137


def run_with_fault(folder, arguments, point, fault):
    """The exit status, or None if the command has fewer writes than `point`. `fault` is "kill" or an errno."""
    child = os.fork()
    if child == 0:
        status = 99
        try:
            reached = _arm(point, fault)
            status = folder.okf(*arguments, status=None).status
            status = status if reached() else 100
        finally:
            os._exit(status)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    return None if status == 100 else status


def _arm(point, fault):
    """Audit events see every write, whichever function makes it."""
    seen = 0

    def audit(event, details):
        nonlocal seen
        is_cache = event != "subprocess.Popen" and any("/okf/cache" in str(detail) for detail in details[:2])
        if fault == "kill":
            removes = event == "os.remove" and os.path.exists(details[0])
            counts = event == "os.rename" or removes or (event == "subprocess.Popen" and "update-index" in details[1])
        else:
            counts = (
                event == "open"
                and isinstance(details[1], str)
                and details[1][0] in "wxa"
                and not isinstance(details[0], int)
            )
            counts = counts or (fault == errno.EROFS and event in ("os.rename", "os.remove") and seen > point)
        if counts and not is_cache:
            seen += 1
            if seen > point:
                if fault == "kill":
                    os._exit(KILLED)
                # A full disk stays full, so the attempt to roll back fails as well.
                raise OSError(fault, os.strerror(fault))

    sys.addaudithook(audit)
    return lambda: seen > point
