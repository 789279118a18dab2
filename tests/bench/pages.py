"""Times the volunteers' pages on a large project: `make bench-pages`."""

import contextlib
import statistics
import tempfile
import time

from project import Project
from visitor import PASSWORD, Visitor

HOSTS, HELD, RESULTS = 5000, 50_000, 1_000_000
REPEATS = 15


def fill(project, account):
    """Gives the account everything. A tenth of the results are the first host's."""
    jobs = RESULTS + HELD
    project.submit(project.add_app(), 1)
    project.sql(f"""
        INSERT INTO host (id, account_id, create_time, contact_time)
            SELECT seq, {account}, 1, UNIX_TIMESTAMP() - CRC32(seq) % 86400 FROM seq_1_to_{HOSTS};
        INSERT INTO host_profile SELECT seq, {account}, MD5(seq), CONCAT('node', seq), '', 'Linux',
            '', 72005, 8, 16e9, 1e11, REPEAT('x', 1500) FROM seq_1_to_{HOSTS};
        INSERT INTO job (id, name, batch_id, fpops, memory_bytes, disk_bytes, args, inputs, marks)
            SELECT seq + 1, CONCAT('j', seq), 1, 1e13, 0, 0, '', '', IF(seq > {RESULTS}, 'p', 'C')
            FROM seq_1_to_{jobs};
        INSERT INTO result SELECT (seq + 1) * 1000, IF(seq % 10, 1 + CRC32(seq) % {HOSTS}, 1),
            {account}, 1, 0, 0, 1, UNIX_TIMESTAMP() - {RESULTS} + seq, 1, 0, 0, 60, 60, 0, 'done'
            FROM seq_1_to_{RESULTS};
        INSERT INTO task SELECT (seq + 1) * 1000, '', 1 + seq % {HOSTS}, {account}, 1, 1, 1, 1, 0,
            0, 1, 4e9, 0, 1e13, 0, '', 1, 0, 1e9, 0, 0, 0, 0 FROM seq_{RESULTS + 1}_to_{jobs};
        ANALYZE TABLE host, host_profile, job, result, task""")


def show(label, action):
    seconds = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        assert action().status == 200
        seconds.append(time.perf_counter() - start)
    print(f"{1000 * statistics.median(seconds):8.1f} ms  {label}", flush=True)


def main():
    with tempfile.TemporaryDirectory() as folder, contextlib.closing(Project(folder)) as project:
        small, large = (Visitor(project.up()).sign_up() for _ in range(2))
        fill(project, large.id)
        middle = f"time={int(time.time()) - RESULTS // 2}"
        for path in ("account", "preferences", "hosts", f"hosts?page={HOSTS // 50}", "tasks",
                     f"tasks?page={HELD // 50}", "tasks?host=1", "tasks/ended",
                     f"tasks/ended?{middle}", "tasks/ended?host=1", f"tasks/ended?host=1&{middle}",
                     "tasks/2000"):
            show(path, lambda: large.get(path))
        for path in ("account", "hosts", "tasks", "tasks/ended"):
            show(f"{path}, of another account", lambda: small.get(path))
        show("signing in", lambda: small.sign_in(small.email, PASSWORD))


if __name__ == "__main__":
    main()
