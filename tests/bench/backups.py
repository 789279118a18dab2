"""Times `tender backup` and `tender restore`, and the scheduler while backups are taken."""

import contextlib
import json
import os
import random
import subprocess
import sys
import time

from large import ManyHosts
from project import TENDER, repeating
from session import option_parser, read_options, require, say
from small import SmallProject
from table import report
from trials import CASES, fresh_trial, take_turns

COLUMNS = [("Project", "title", ""), ("Rows", "rows", ",d"), ("Files", "files", ",d"),
           ("Stored MB", "megabytes", ",.0f"), ("Backup s", "backup", ".1f"),
           ("Next s", "next", ".1f"), ("Verify s", "verify", ".1f"),
           ("Restore s", "restore", ".1f"), ("Backup's RSS MB", "peak_mb", ".0f"),
           ("Jobs/s", "alone", ",.0f"), ("in backups", "beside", ",.0f"),
           ("p99 ms", "alone_p99", ".1f"), ("in backups", "beside_p99", ".1f")]


class ManyFiles(SmallProject):
    title = "100,000 results, and 2 GB in large files"

    def grow(self):
        sizes = [4000] * self.sized(100_000) + [self.sized(250 << 20)] * 8
        for i, size in enumerate(sizes):
            (self.project.dir / "results" / f"old{i}").mkdir()
            (self.project.dir / "results" / f"old{i}" / "out").write_bytes(random.randbytes(size))
        os.sync()
        time.sleep(2)  # until then a backup takes them to be still changing


KINDS = {"small": SmallProject, "hosts": ManyHosts, "files": ManyFiles}
# A child counts its parent's memory as its own, so the command gets a small parent.
PARENT = ("import os, resource, sys; status = os.spawnv(os.P_WAIT, sys.argv[1], sys.argv[1:]); "
          "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr); "
          "sys.exit(status)")


def timed(*args):
    """Returns the command's seconds, peak memory in MB and output."""
    start = time.monotonic()
    done = subprocess.run([sys.executable, "-S", "-c", PARENT, TENDER, *args, "--json"],
                          capture_output=True)
    require(done.returncode == 0, done.stderr.decode())
    return time.monotonic() - start, int(done.stderr.split()[-1]) / 1024, json.loads(done.stdout)


@contextlib.contextmanager
def backups_without_pause(server):
    project = server.project
    with repeating(lambda: project.tender("backup", server.folder / project.unique("beside"))) \
            as outcomes:
        yield
    for outcome in outcomes:
        require(not isinstance(outcome, Exception), f"a backup failed: {outcome}")


def measure(trial):
    server, folder = trial.server, trial.server.folder
    runs = {"backup": timed("-C", server.project.dir, "backup", folder / "first"),
            "next": timed("-C", server.project.dir, "backup", folder / "next"),
            "verify": timed("backup", "verify", folder / "next"),
            "restore": timed("restore", folder / "next", folder / "restored")}

    def run_with(context):
        trial.timed = context
        return trial.run()
    loads = take_turns({"alone": lambda: run_with(contextlib.nullcontext),
                        "beside": lambda: run_with(lambda: backups_without_pause(server))},
                       server.options.repeats)
    stored = runs["backup"][2]
    return {"title": server.title, "rows": stored["rows"], "files": stored["files"],
            "megabytes": stored["bytes"] / 2**20,
            "peak_mb": max(runs["backup"][1], runs["next"][1]),
            **{name: run[0] for name, run in runs.items()},
            **{name: load["rate"] for name, load in loads.items()},
            **{f"{name}_p99": load["p99_ms"] for name, load in loads.items()}}


def main():
    options = read_options(option_parser(__doc__, seconds=5, repeats=3), KINDS)
    rows = []
    for name in options.cases:
        with fresh_trial(KINDS[name], options, CASES["one"]) as trial:
            say(f"{trial.server.title}: prepared")
            rows.append(measure(trial))
    report(options, rows, COLUMNS)


if __name__ == "__main__":
    main()
