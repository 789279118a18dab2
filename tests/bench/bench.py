"""Times Tender's scheduler beside a FastCGI program that does nothing, in the same run."""

import argparse
import contextlib
import json
import os
import shutil
import signal
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from project import BUILD, PLATFORM, ROOT, Project, free_port, wait_until

PROGRAMS = BUILD / "tests" / "bench"

# By the tasks that a request reports and takes: the share of the ceiling that a well-tuned
# upstream server reached on two cores.
UPSTREAM_SHARE = {0: 0.142, 1: 0.047, 10: 0.077}

CEILING_NGINX = """
daemon off;
{user}
pid nginx.pid;
error_log stderr error;
worker_processes 1;
events {{ worker_connections 4096; }}
http {{
    access_log off;
    keepalive_requests 100000;
    client_body_temp_path temp;
    fastcgi_temp_path temp;
    proxy_temp_path temp;
    scgi_temp_path temp;
    uwsgi_temp_path temp;
    server {{
        listen 127.0.0.1:{port};
        location / {{
            fastcgi_param CONTENT_LENGTH $content_length;
            fastcgi_pass unix:ceiling.sock;
        }}
    }}
}}
"""


def read_options():
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    add = parser.add_argument
    add("--seconds", type=float, default=5, help="length of each run")
    add("--repeats", type=int, default=3, help="runs of each case, of which the median counts")
    add("--hosts", type=int, default=2048, help="simulated hosts")
    add("--accounts", type=int, default=256, help="accounts that own them")
    add("--connections", type=int, default=16, help="requests in flight")
    add("--cases", type=int, nargs="+", default=[0, 1, 10], metavar="TASKS",
        help="tasks that each request reports and takes")
    add("--gpu", action="store_true", help="ask for GPU tasks, with the CPU budget at work")
    add("--set", action="append", default=[], metavar="NAME=VALUE", help="a project setting")
    add("--upstream", nargs=2, metavar=("URL", "AUTHENTICATORS"),
        help="another scheduler to time, in place of upstream's recorded share of the ceiling")
    add("--folder", default="/var/tmp", help="where the project is made; use a real disk")
    add("--json", action="store_true", help="print the medians as JSON")
    return parser.parse_args()


def run_load(options, url, keys, tasks):
    done = subprocess.run(
        [PROGRAMS / "load", url, keys, f"--jobs={tasks}", f"--hosts={options.hosts}",
         f"--connections={options.connections}", f"--seconds={options.seconds}",
         *["--gpu"] * options.gpu], cwd=ROOT, stdout=subprocess.PIPE, check=True)
    return json.loads(done.stdout)


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextlib.contextmanager
def running(command, folder):
    with subprocess.Popen(command, cwd=folder) as process:
        try:
            yield
        finally:
            process.terminate()


@contextlib.contextmanager
def ceiling_server(folder):
    """Gives its URL."""
    port = free_port()
    nginx = shutil.which("nginx", path=os.environ["PATH"] + ":/usr/sbin")
    (folder / "nginx.conf").write_text(
        CEILING_NGINX.format(port=port, user="" if os.geteuid() else "user root;"))
    with running([PROGRAMS / "ceiling", "ceiling.sock"], folder), \
            running([nginx, "-p", folder, "-c", "nginx.conf", "-e", "stderr"], folder):
        wait_until(lambda: (folder / "ceiling.sock").exists() and is_listening(port))
        yield f"http://127.0.0.1:{port}/"


class TenderBench:
    """A project that is kept supplied with jobs, and checked after each run."""

    def __init__(self, project, options):
        self.project, self.options = project, options
        self.app = project.add_app(platforms=[PLATFORM + "__cuda" * options.gpu])
        keys = [project.add_user() for _ in range(min(options.accounts, options.hosts))]
        self.keys = project.write("authenticators", "\n".join(keys))
        self.acknowledged = 0

    def run(self, tasks, ceiling_rate):
        """No server outruns the ceiling, so that tells how many jobs are enough."""
        options = self.options
        wanted = int(tasks * (2 * options.hosts + options.seconds * ceiling_rate))
        missing = wanted - self.project.jobs()["ready"]
        if missing > 0:
            self.project.submit(self.app, missing)
        run = run_load(options, self.project.scheduler_url, self.keys, tasks)
        run["lag_seconds"] = self.check_stored(run)
        return run

    def check_stored(self, run):
        """Returns how long the life cycle took to catch up."""
        start = time.monotonic()
        if run["attached"] < self.options.hosts or run["refused"] or \
                run["acknowledged"] != run["issued"]:
            sys.exit(f"The scheduler did not serve every host in full: {run}")
        self.acknowledged += run["acknowledged"]
        wait_until(lambda: self.project.jobs()["done"] == self.acknowledged, timeout=300,
                   what=f"all {self.acknowledged} acknowledged jobs to be done")
        return time.monotonic() - start


def measure(options, folder):
    """Returns {(server, tasks): runs}. Servers take turns, so that noise falls on all alike."""
    runs = {}
    project = Project(folder, settings=dict(each.split("=", 1) for each in options.set))
    with contextlib.closing(project), ceiling_server(folder) as ceiling_url:
        tender = TenderBench(project.up(), options)
        for repeat in range(options.repeats):
            print(f"Run {repeat + 1} of {options.repeats}", file=sys.stderr)
            ceiling = run_load(options, ceiling_url, tender.keys, 0)
            runs.setdefault(("ceiling", 0), []).append(ceiling)
            for tasks in options.cases:
                runs.setdefault(("Tender", tasks), []).append(
                    tender.run(tasks, ceiling["requests_per_second"]))
                if options.upstream:
                    url, keys = options.upstream
                    runs.setdefault(("upstream", tasks), []).append(
                        run_load(options, url, Path(keys).resolve(), tasks))
    return runs


def summarise(runs):
    """A row of medians for each server and case."""
    rows = {case: {name: statistics.median(run[name] for run in each) for name in each[0]}
            for case, each in runs.items()}
    for (server, tasks), row in rows.items():
        rate = row["jobs_per_second" if tasks else "requests_per_second"]
        row.update(server=server, tasks=tasks,
                   share=rate / rows["ceiling", 0]["requests_per_second"])
    for (server, tasks), row in rows.items():
        upstream = rows.get(("upstream", tasks), {"share": UPSTREAM_SHARE.get(tasks)})["share"]
        if server == "Tender" and upstream:
            row["times_upstream"] = row["share"] / upstream
    return list(rows.values())


def print_table(rows):
    columns = [("Requests/s", "requests_per_second", "{:,.0f}"),
               ("Jobs/s", "jobs_per_second", "{:,.0f}"), ("p50 ms", "p50_ms", "{:.1f}"),
               ("p99 ms", "p99_ms", "{:.1f}"), ("Of ceiling", "share", "{:.3f}"),
               ("Upstream", "times_upstream", "{:.1f}x"),
               ("No work", "share_without_work", "{:.2%}"), ("Lag s", "lag_seconds", "{:.1f}"),
               ("Bytes", "request_bytes", "{:,.0f}")]
    print(" " * 30 + "".join(f"{title:>11}" for title, _, _ in columns))
    for row in rows:
        case = "reports {0}, takes {0}".format(row["tasks"]) if row["tasks"] else "contact only"
        cells = (form.format(row[name]) if name in row else "" for _, name, form in columns)
        print(f"{row['server'] + ': ' + case:<30}" + "".join(f"{cell:>11}" for cell in cells))
    print("Every acknowledged job is done. Lag is how long the life cycle ran on after the load.")


def main():
    options = read_options()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with tempfile.TemporaryDirectory(prefix="tender-bench-", dir=options.folder) as folder:
        os.chmod(folder, 0o755)  # started by root, the services run as another user
        rows = summarise(measure(options, Path(folder)))
    if options.json:
        print(json.dumps(rows, indent=2))
    else:
        print_table(rows)


if __name__ == "__main__":
    main()
