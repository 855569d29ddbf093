"""launcher.py REPORT ONE_CORE CAP COMMAND...: run a command, and write what it used to REPORT.

A child's peak memory starts at its parent's, so commands are started by this small program.
"""

import json
import os
import resource
import sys
import time


def main(report: str, one_core: str, cap: str, *command: str) -> None:
    if int(one_core):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    if int(cap):
        resource.setrlimit(resource.RLIMIT_AS, (int(cap), int(cap)))
    started = time.perf_counter()
    _, status, used = os.wait4(os.posix_spawnp(command[0], command, os.environ), 0)
    figures = [time.perf_counter() - started, used.ru_utime + used.ru_stime, used.ru_maxrss * 1024]
    with open(report, "w") as file:
        json.dump(figures, file)
    sys.exit(os.waitstatus_to_exitcode(status))


if __name__ == "__main__":
    main(*sys.argv[1:])
