"""Puts projects under load through many faults, and checks that nothing was lost.

The seed fixes the faults and their order. Where each one strikes depends on timing."""

import argparse
import random
import shutil
import statistics
import sys
import tempfile
import time
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor

from checks import violations
from faults import FAULTS
from rig import Rig

FLOW_SECONDS = 5


def plan(seed, count):
    """Names of faults: each kind once, as far as count goes, and the rest by their weights."""
    dice = random.Random(seed)
    names = dice.sample(list(FAULTS), len(FAULTS))
    weights = [weight for _, weight in FAULTS.values()]
    return (names + dice.choices(list(FAULTS), weights, k=count))[:count]


def inflict(rig, name):
    """Returns the seconds from the part's being back until a new job had been delivered."""
    rig.stock_up()
    fault, _ = FAULTS[name]
    try:
        back = fault(rig) or time.monotonic()
        rig.await_flow()
        seconds = time.monotonic() - back
        rig.project.check_health()
    except AssertionError as failure:
        raise AssertionError(f"{name}: {failure}") from failure
    return seconds


def torture(seed, names):
    """Returns each fault's (name, seconds), the counts, and what is wrong."""
    folder = tempfile.mkdtemp(prefix="tender-torture-")
    print(f"seed {seed}: {len(names)} faults in {folder}", flush=True)
    recoveries = []
    with Rig(folder, seed) as rig:
        for name in names:
            recoveries.append((name, inflict(rig, name)))
            if len(recoveries) % 50 == 0:
                print(f"seed {seed}: {len(recoveries)} done", flush=True)
        rig.finish()
        wrong = [line for lines in violations(rig).values() for line in lines]
    wrong += [f"{name}: work flowed again after {seconds:.1f} s"
              for name, seconds in recoveries if seconds > FLOW_SECONDS]
    if not wrong:
        shutil.rmtree(folder)
    counts = Counter({"faults": len(recoveries), "jobs": len(rig.jobs),
                      "results acknowledged": len(rig.ledger.acknowledged),
                      "uploads acknowledged": len(rig.ledger.uploads)})
    return recoveries, counts, [f"seed {seed}: {line}" for line in wrong]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--projects", type=int, default=2, help="that share the faults, at once")
    options = parser.parse_args()
    names = plan(options.seed, options.faults)
    lanes = range(options.projects)
    began = time.monotonic()
    seconds, totals, failures = defaultdict(list), Counter(), []

    with ProcessPoolExecutor(options.projects) as pool:
        for recoveries, counts, wrong in pool.map(torture, [options.seed + i for i in lanes],
                                                  [names[i::options.projects] for i in lanes]):
            for name, took in recoveries:
                seconds[name].append(took)
            totals += counts
            failures += wrong
    print(f"\n{'Fault':28}Times  Seconds until work flowed: median, most")
    for name in filter(seconds.get, FAULTS):
        print(f"{name:28}{len(seconds[name]):5}{statistics.median(seconds[name]):7.2f}"
              f"{max(seconds[name]):7.2f}")
    print("\n" + ", ".join(f"{count:,} {what}" for what, count in totals.items()),
          f"in {time.monotonic() - began:.0f} s")
    print("\n".join(failures) or "Nothing was lost, sent twice or ended twice.")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
