"""The benchmark still runs, and its checks can fail. Nothing here asserts a speed."""

import json
import os
import subprocess
import sys

import pytest

from project import ROOT

pytestmark = pytest.mark.slow


def bench(folder, *options):
    return subprocess.run(
        [sys.executable, "-B", ROOT / "tests" / "bench" / "speed.py", "--json", "--seconds=0.2",
         "--repeats=1", "--hosts=32", "--accounts=4", f"--folder={folder}", *options],
        env={**os.environ, "PYTHONPATH": str(ROOT / "tests" / "e2e")}, capture_output=True,
        text=True, timeout=300)


def test_work_flows_and_no_reply_beats_a_slow_sync(tmp_path):
    done = bench(tmp_path, "ten", "quorum2", "--slow-sync=5")
    assert done.returncode == 0, done.stderr
    steady, life_cycle = (row for row in json.loads(done.stdout) if row["server"] == "Tender")
    assert steady["issued"] == steady["acknowledged"] == 10 * steady["requests"] > 0
    assert steady["fastest_ms"] >= 5
    assert life_cycle["acknowledged"] == 2 * life_cycle["jobs"] > 0


def test_a_peer_that_drops_jobs_fails_the_run(tmp_path):
    peer = tmp_path / "peer"
    peer.write_text("""#!/bin/sh
case $1 in
start) echo http://127.0.0.1:1/unused key ;;
count) echo '{"ready": 0, "reported": 0, "done": 0}' ;;
esac
""")
    peer.chmod(0o755)
    done = bench(tmp_path, "submit", f"--peer={peer}")
    assert done.returncode == 1
    assert "0 of 500 jobs can be sent" in done.stderr
