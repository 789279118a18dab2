"""Times the host, status and admin pages on a large project: `make bench-dashboards`."""

import contextlib
import signal
import statistics
import tempfile
import time

from budgeting import Fleet, feeder, run
from large import copy_hosts, copy_row
from processes import cpu_seconds
from project import Project, wait_until
from visitor import Visitor

HOSTS = JOBS = 1_000_000
HELD, RESULTS, BATCHES = 100_000, 200_000, 5000
REPEATS = 15
IDLE_SECONDS = 120
PATHS = ("hosts/1", f"hosts/{HOSTS}", "status", "server_status.php?xml=1", "admin",
         "admin?range=year", "admin/batches", f"admin/batches?page={BATCHES // 50}",
         "admin/batches/large", "admin/failures", "admin/share", "admin/gpus", "admin/gpus/1",
         "admin/metrics", "health")


def fill(project, admin):
    """All hosts have a GPU's budget. The newest have the results, and the oldest the tasks."""
    fleet = Fleet(project, jobs=40)
    host = fleet.host(admin.key)
    run(host, feeder(0.6, starved=1.25), 30)
    run(host, feeder(0.6), 1, exit_status=1, stderr="x" * 60_000)
    host.contact(gpu=1)
    wait_until(lambda: project.sql("SELECT 1 FROM batch_failure"))
    copy_hosts(project, host.host_id, HOSTS)
    project.submit(fleet.app, JOBS, "--batch", "large")
    large = project.number("SELECT id FROM batch WHERE name = 'large'")
    copy_row(project, "task", "1", 100, 100 + HELD - 1, id="seq * 1000", host_id="1 + seq DIV 10",
             batch_id=str(large))
    copy_row(project, "result", "outcome = 0", 2 * HELD, 2 * HELD + RESULTS - 1,
             task_id="seq * 1000", host_id=f"{HOSTS} - seq MOD 1000")
    copy_row(project, "batch", "id = 1", large + 1, BATCHES, id="seq", name="CONCAT('b', seq)",
             done="jobs")
    copy_row(project, "batch_failure", "batch_id = 1", large + 1, BATCHES, batch_id="seq",
             exit_status="seq MOD 30")
    project.sql("REPLACE INTO history SELECT step, (UNIX_TIMESTAMP() DIV step - seq) MOD 192, 1, "
                "UNIX_TIMESTAMP() - seq * step, seq, seq, 200 - seq, 0, 0 FROM seq_1_to_191, "
                "(SELECT 60 step UNION SELECT 900 UNION SELECT 172800) steps")


def milliseconds(visitor, path):
    start = time.perf_counter()
    assert visitor.get(path).status == 200, path
    return 1000 * (time.perf_counter() - start)


def show_idle_cost(project, label):
    before = {part: sum(cpu_seconds([project.pid(part)])) for part in ("web", "mariadb")}
    time.sleep(IDLE_SECONDS)
    for part, seconds in before.items():
        share = (sum(cpu_seconds([project.pid(part)])) - seconds) / IDLE_SECONDS
        print(f"{share:8.3%} of a core  {part}, with no requests and {label}", flush=True)


def main():
    with tempfile.TemporaryDirectory() as folder, contextlib.closing(Project(folder)) as project:
        admin = Visitor(project.up()).sign_up(admin=True)
        fill(project, admin)
        project.kill("web", signal.SIGTERM, wait=True)
        for path in PATHS:
            start = time.perf_counter()
            wait_until(lambda: admin.get(path).status == 200, timeout=120)
            first = 1000 * (time.perf_counter() - start)
            usual = statistics.median(milliseconds(admin, path) for _ in range(REPEATS))
            print(f"{usual:8.1f} ms, at first {first:6.0f}  {path}", flush=True)
        show_idle_cost(project, f"{HELD:,} tasks on hosts")
        project.sql("TRUNCATE task")
        show_idle_cost(project, "none")


if __name__ == "__main__":
    main()
