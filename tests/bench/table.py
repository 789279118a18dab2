"""Prints rows of figures."""

import json

LOAD_COLUMNS = [("Per second", "rate", ",.0f"), ("Spread", "spread", ".0%"),
                ("p50 ms", "p50_ms", ".1f"), ("p99 ms", "p99_ms", ".1f"),
                ("No work", "no_work", ".2%"), ("Lag s", "lag_seconds", ".1f"),
                ("Syncs/request", "syncs_per_request", ".2f")]


def print_table(rows, columns):
    """Columns are (title, key, format). Those with no format are text; empty ones are left out."""
    columns = [column for column in columns if any(column[1] in row for row in rows)]
    lines = [[title for title, _, _ in columns]]
    lines += [[format(row[key], form) if key in row else "" for _, key, form in columns]
              for row in rows]
    widths = [max(map(len, cells)) for cells in zip(*lines)]
    for cells in lines:
        print("  ".join(cell.rjust(width) if form else cell.ljust(width)
                        for cell, width, (_, _, form) in zip(cells, widths, columns)).rstrip())


def report(options, rows, columns, note=""):
    if options.json:
        print(json.dumps(rows, indent=2))
    else:
        print_table(rows, columns)
        print(note)


def verdict(shortfalls, otherwise="met"):
    """From {what falls short: whether it does}."""
    return ", ".join(what for what, so in shortfalls.items() if so) or otherwise
