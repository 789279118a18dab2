"""Times single actions. A figure is (what, value, unit)."""

import statistics
import time


def seconds_of(action, *args, **named):
    start = time.monotonic()
    action(*args, **named)
    return time.monotonic() - start


def median_ms(what, samples):
    return what, 1000 * statistics.median(samples), "ms"
