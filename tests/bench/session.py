"""What all the benchmarks share: their options, and folders to work in."""

import argparse
import contextlib
import os
import shlex
import shutil
import signal
import sys
import tempfile
import time
from pathlib import Path

from project import BUILD

PROGRAMS = BUILD / "tests" / "bench"
START = time.monotonic()


def option_parser(description, seconds, repeats=None):
    parser = argparse.ArgumentParser(description=description,
                                     formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    add = parser.add_argument
    add("--seconds", type=float, default=seconds, help="length of a run")
    if repeats:
        add("--repeats", type=int, default=repeats, help="runs, of which the median counts")
    add("--hosts", type=int, default=2048, help="simulated hosts")
    add("--accounts", type=int, default=256, help="accounts that own them")
    add("--connections", type=int, default=16, help="requests in flight")
    add("--size", type=float, default=1, help="a factor on the sizes of large projects and files")
    add("--slow-sync", type=float, default=0, metavar="MS",
        help="added to each sync of every database server")
    add("--set", action="append", default=[], metavar="NAME=VALUE", help="a setting of Tender")
    add("--folder", default="/var/tmp", help="where projects are made; use a real disk")
    add("--json", action="store_true", help="print the figures as JSON")
    return parser


def read_options(parser, cases=None):
    """With cases, .cases has those of them that the command line names, or else all."""
    if cases:
        parser.add_argument("cases", nargs="*", metavar="CASE", default=list(cases),
                            help="which to run")
    options = parser.parse_args()
    if cases and not set(options.cases) <= set(cases):
        parser.error("the cases are: " + " ".join(cases))
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    return options


def changed(options, **changes):
    return argparse.Namespace(**{**vars(options), **changes})


def say(progress):
    print(f"[{time.monotonic() - START:4.0f} s] {progress}", file=sys.stderr, flush=True)


def require(condition, fault):
    if not condition:
        sys.exit(f"The benchmark failed: {fault}")


def system_program(name):
    return shutil.which(name, path=os.environ["PATH"] + ":/usr/sbin")


@contextlib.contextmanager
def work_folder(options):
    with tempfile.TemporaryDirectory(prefix="tender-bench-", dir=options.folder) as folder:
        yield Path(folder).resolve()


@contextlib.contextmanager
def slow_syncs(options):
    """Puts a `mariadbd` first in PATH that runs the real one with slow_sync.so."""
    with tempfile.TemporaryDirectory(prefix="tender-bench-") as name:
        folder = Path(name)
        if options.slow_sync:
            folder.chmod(0o755)  # under root, MariaDB runs as the service user
            library = shutil.copy(PROGRAMS / "slow_sync.so", folder)
            wrapper = folder / "mariadbd"
            wrapper.write_text("#!/bin/sh\nexec " + shlex.join([
                "env", f"SLOW_SYNC_US={1000 * options.slow_sync:.0f}",
                f"LD_PRELOAD={library}", system_program("mariadbd")]) + ' "$@"\n')
            wrapper.chmod(0o755)
            (folder / "tally").touch()
            (folder / "tally").chmod(0o666)
            os.environ.update(PATH=f"{folder}:{os.environ['PATH']}",
                              SLOW_SYNC_TALLY=str(folder / "tally"))
        yield


def slowed_syncs():
    """How many there have been."""
    return os.path.getsize(os.environ["SLOW_SYNC_TALLY"])
