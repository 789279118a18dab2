"""Runs one case once on Tender, and shows where the CPU time goes."""

import contextlib
import os
import pickle
import shlex
import signal
import subprocess
from pathlib import Path

from large import LARGE
from processes import cpu_seconds, project_processes, pss_mb
from session import option_parser, read_options, require, say, slow_syncs, work_folder
from small import GpuProject, SmallProject
from table import LOAD_COLUMNS, print_table, report
from trials import CASES, Steady, summary, trial_on

KINDS = {"small": SmallProject, "gpu": GpuProject, **LARGE}
COLUMNS = [("Process", "part", ""), ("Cores", "cores", ".2f"),
           ("us/request", "us_per_request", ".1f"), ("us/job", "us_per_job", ".1f"),
           ("In kernel", "kernel", ".0%"), ("PSS MB", "pss_mb", ".1f")]


@contextlib.contextmanager
def beside(command, parts):
    """Runs a profiler for as long as the block does."""
    if not command:
        yield
        return
    pids = {part: ",".join(map(str, each)) for part, each in parts.items()}
    with subprocess.Popen(shlex.split(command.format(**pids))) as profiler:
        try:
            yield
        finally:
            profiler.send_signal(signal.SIGINT)


def measure(trial, options):
    """Returns the run's figures, and a row for each process."""
    parts = {"load": [trial.hosts.process.pid], **project_processes(trial.server.project)}
    used = {}

    def clocks():
        children = os.times()
        return {**{part: cpu_seconds(pids) for part, pids in parts.items()},
                "commands": (children.children_user, children.children_system)}

    @contextlib.contextmanager
    def timed():
        with beside(options.beside, parts):
            before = clocks()
            yield
            for part, (user, system) in clocks().items():
                used[part] = user - before[part][0], system - before[part][1]

    trial.timed = timed
    figures = trial.run()
    used["all"] = tuple(map(sum, zip(*used.values())))
    counts = {"us_per_request": figures.get("requests"),
              "us_per_job": figures.get("jobs", figures.get("issued"))}
    rows = [{"part": part, "cores": (user + system) / figures["seconds"],
             "kernel": system / (user + system),
             **{name: 1e6 * (user + system) / count for name, count in counts.items() if count},
             **({"pss_mb": pss_mb(parts[part])} if part in parts else {})}
            for part, (user, system) in used.items() if user + system]
    return summary([figures]), rows


@contextlib.contextmanager
def kept_server(kind, options, case):
    """The project stays in options.keep, and the next run starts it again with that day's build."""
    folder = Path(options.keep).resolve()
    folder.mkdir(parents=True, exist_ok=True)
    saved = folder / "prepared.pickle"
    server = kind(folder, options, case)
    if saved.exists():
        old = pickle.loads(saved.read_bytes())
        require((type(old), old.case) == (kind, case), f"{folder} was made for another case")
        vars(server).update(vars(old), options=server.options)
    try:
        yield server
    finally:
        if server.project:
            saved.write_bytes(pickle.dumps(server))


def main():
    parser = option_parser(__doc__, seconds=10)
    add = parser.add_argument
    add("case", choices=CASES, nargs="?", default="one")
    add("--project", choices=KINDS, default="small", help="what the project is like")
    add("--keep", metavar="DIR", help="make the project here, or use the one that is here")
    add("--beside", metavar="COMMAND", help="runs during the timed part, and then gets SIGINT; "
        "{scheduler}, {mariadb} and the like stand for process ids")
    options = read_options(parser)
    kind, case = KINDS[options.project], CASES[options.case]
    if options.project in LARGE and case.trial is not Steady:
        parser.error("large projects take the cases one, ten and contact")
    with slow_syncs(options), work_folder(options) as folder, \
            (kept_server(kind, options, case) if options.keep else
             contextlib.nullcontext(kind(folder, options, case))) as server, \
            trial_on(server) as trial:
        say(f"{case.title}: prepared")
        figures, rows = measure(trial, options)
        if options.keep and case.trial is Steady:  # leave no task behind
            trial.hosts.phase(0)
            trial.wait_for("reported", trial.hosts.acknowledged)
    if options.json:
        rows.append(figures)
    else:
        print_table([figures], LOAD_COLUMNS)
    report(options, rows, COLUMNS)


if __name__ == "__main__":
    main()
