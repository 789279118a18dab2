"""Keeps Tender under load, refilling its queue, and watches its processes' memory."""

import statistics
import time

from processes import pss_mb, tender_pids
from session import changed, option_parser, read_options, say, slow_syncs
from small import SmallProject
from table import LOAD_COLUMNS, report, verdict
from trials import CASES, fresh_trial, summary

ROWS = 10
REFILL_SECONDS = 20
MOST_MB, MOST_GROWTH = 200, 0.05
COLUMNS = [("Minute", "minute", ".1f"), *LOAD_COLUMNS, ("PSS MB", "pss_mb", ".1f"),
           ("Peak", "peak_mb", ".1f"), ("Heaps and stacks", "own_mb", ".1f")]


def soak(trial, seconds):
    pids = tender_pids(trial.server.project)
    start = time.monotonic()
    for row in range(1, ROWS + 1):
        samples, own, runs = [], [], []

        def watch():
            samples.append(pss_mb(pids))
            own.append(pss_mb(pids, "Pss_Anon"))
        watch()
        trial.hosts.watch = watch
        while not runs or time.monotonic() < start + seconds * row / ROWS:
            runs.append(trial.run())
        say(f"{row} of {ROWS}: {max(samples):.1f} MB")
        yield {"minute": (time.monotonic() - start) / 60, **summary(runs),
               "pss_mb": statistics.median(samples), "peak_mb": max(samples),
               "own_mb": statistics.median(own)}


def main():
    parser = option_parser(__doc__, seconds=1200)
    parser.add_argument("--load", choices=["one", "ten", "contact"], default="one",
                        help="the case of `make bench` that is run")
    options = read_options(parser)
    each_run = changed(options, seconds=min(REFILL_SECONDS, options.seconds / ROWS))
    with slow_syncs(options), fresh_trial(SmallProject, each_run, CASES[options.load]) as trial:
        rows = list(soak(trial, options.seconds))
    peak = max(row["peak_mb"] for row in rows)
    # The rest of the PSS is libraries, whose share depends on what else the machine runs.
    growth = rows[-1]["own_mb"] / rows[1]["own_mb"] - 1
    report(options, rows, COLUMNS,
           f"\nPeak {peak:.0f} MB, and heaps {growth:+.1%} from the second row to the last: " +
           verdict({"TOO LARGE": peak >= MOST_MB, "GROWING": growth > MOST_GROWTH}))


if __name__ == "__main__":
    main()
