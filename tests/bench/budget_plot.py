"""Draws docs/cpu-budget.svg from each host's score in the basic replay:

    make bench-budget BENCH='--basic --csv build/budget.csv'
    python3 tests/bench/budget_plot.py build/budget.csv > docs/cpu-budget.svg
"""

import csv
import sys

WIDTH, LEFT, TOP, ROW, PANEL, GAP = 860, 150, 92, 17, 320, 44
# Title, column, and the values on its axis.
PANELS = (("GPU speed, as a share of the best", "speed", (0.3, 0.4, 0.6, 0.8, 1.0)),
          ("Cores that CPU jobs get, of 4", "cores", (0, 1, 2, 3, 4)))
# In the order drawn. The shapes differ, so that colour is not needed to tell them apart.
MARKS = {
    "mean load": ("Mean of cpu / elapsed",
                  '<path d="M0,-6 L6,5 L-6,5 Z" fill="none" stroke="#d55e00" stroke-width="1.5"/>'),
    "always 1.0": ("Always 1.0", '<rect x="-5" y="-5" width="10" height="10" fill="none" '
                                 'stroke="#555" stroke-width="1.5"/>'),
    "Tender": ("Tender", '<circle r="3.5" fill="#0072b2"/>'),
}


def text(x, y, words, anchor="start", weight="normal"):
    return f'<text x="{x:.0f}" y="{y}" text-anchor="{anchor}" font-weight="{weight}">{words}</text>'


def mark(x, y, policy):
    return f'<g transform="translate({x:.1f},{y})">{MARKS[policy][1]}</g>'


def panel(left, title, column, ticks, hosts, scores):
    def place(value):
        return left + PANEL * (value - ticks[0]) / (ticks[-1] - ticks[0])

    bottom = TOP + ROW * len(hosts)
    yield text(left + PANEL / 2, TOP - 28, title, "middle", "bold")
    for tick in ticks:
        yield f'<path d="M{place(tick):.1f},{TOP} V{bottom}" stroke="#ccc"/>'
        yield text(place(tick), TOP - 7, tick, "middle")
    for row, host in enumerate(hosts):
        for policy in MARKS:
            yield mark(place(float(scores[host, policy][column])), TOP + ROW * row + 9, policy)


def plot(scores):
    hosts = list(dict.fromkeys(host for host, _ in scores))
    height = TOP + ROW * len(hosts) + 12
    yield (f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" '
           f'viewBox="0 0 {WIDTH} {height}" font-family="sans-serif" font-size="12">')
    yield "<title>GPU speed and cores left to CPU jobs, by host and policy</title>"
    yield f'<rect width="{WIDTH}" height="{height}" fill="white"/>'
    for index, policy in enumerate(reversed(MARKS)):
        yield mark(LEFT + 6 + 130 * index, 24, policy)
        yield text(LEFT + 20 + 130 * index, 28, MARKS[policy][0])
    yield text(LEFT - 14, TOP - 7, "Feeder / priority", "end", "bold")
    for row, host in enumerate(hosts):
        if row // 3 % 2 == 0:
            yield f'<rect y="{TOP + ROW * row}" width="{WIDTH}" height="{ROW}" fill="#f3f3f3"/>'
        yield text(LEFT - 14, TOP + ROW * row + 13, host.replace("/", " / "), "end")
    for index, description in enumerate(PANELS):
        yield from panel(LEFT + index * (PANEL + GAP), *description, hosts, scores)
    yield "</svg>"


if __name__ == "__main__":
    with open(sys.argv[1]) as file:
        print(*plot({(row["host"], row["policy"]): row for row in csv.DictReader(file)}), sep="\n")
