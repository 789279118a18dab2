"""Times large projects, each in turn with a small one."""

from large import LARGE
from processes import pss_mb, tender_pids
from session import option_parser, read_options, say, slow_syncs
from small import SmallProject
from table import LOAD_COLUMNS, report, verdict
from trials import CASES, fresh_trial, take_turns

LEAST_SHARE = 0.8
COLUMNS = [("Case", "case", ""), *LOAD_COLUMNS, ("Small case", "small_rate", ",.0f"),
           ("Ratio", "ratio", ".2f"), ("PSS MB", "pss_mb", ".0f"), ("Verdict", "verdict", "")]


def measure(kind, options):
    say(kind.title)
    case = CASES[options.load]
    with fresh_trial(kind, options, case) as large, \
            fresh_trial(SmallProject, options, case) as small:
        say("  prepared")
        small.server.pieces = kind.pieces
        rows = take_turns({"small": small.run, "large": large.run}, options.repeats * kind.pieces)
        memory = pss_mb(tender_pids(large.server.project))
    ratio = rows["large"]["rate"] / rows["small"]["rate"]
    return {"case": kind.title, **rows["large"], "small_rate": rows["small"]["rate"],
            "ratio": ratio, "pss_mb": memory, "verdict": verdict({"TOO SLOW": ratio < LEAST_SHARE})}


def main():
    parser = option_parser(__doc__, seconds=3, repeats=3)
    parser.add_argument("--load", choices=["one", "ten", "contact"], default="one",
                        help="the case of `make bench` that is run")
    options = read_options(parser, LARGE)
    with slow_syncs(options):
        rows = [measure(LARGE[name], options) for name in options.cases]
    say("Done")
    report(options, rows, COLUMNS, f"\n{CASES[options.load].title}, at size {options.size:g}.")


if __name__ == "__main__":
    main()
