"""CPU time and memory of processes, from /proc."""

import contextlib
import os
import re
from pathlib import Path

OTHERS_PARTS = ("mariadb", "nginx")  # of a project, and not Tender's own programs
TICK_SECONDS = 1 / os.sysconf("SC_CLK_TCK")


def stat_fields(pid):
    """Numbered as in proc(5)."""
    return [None] * 3 + Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()


def project_processes(project):
    """{part: pids}. Each part leads a session, which holds its children."""
    names = {int(path.read_text()): path.stem for path in (project.dir / "run").glob("*.pid")}
    parts = {name: [] for name in sorted(names.values())}
    for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):
        with contextlib.suppress(OSError):
            if name := names.get(pid) or names.get(int(stat_fields(pid)[6])):
                parts[name].append(pid)
    return parts


def tender_pids(project):
    return [pid for part, pids in project_processes(project).items() if part not in OTHERS_PARTS
            for pid in pids]


def cpu_seconds(pids):
    """(user, system)"""
    stats = [stat_fields(pid) for pid in pids]
    return tuple(sum(int(fields[index]) for fields in stats) * TICK_SECONDS for index in (14, 15))


def wake_ups(pids):
    return sum(int(re.search(r"^voluntary_ctxt_switches:\s*(\d+)", path.read_text(), re.M)[1])
               for pid in pids for path in Path(f"/proc/{pid}/task").glob("*/status"))


def pss_mb(pids, field="Pss"):
    """A page that several processes share counts once in the sum."""
    rollups = (Path(f"/proc/{pid}/smaps_rollup").read_text() for pid in pids)
    kilobytes = sum(int(re.search(rf"^{field}:\s*(\d+)", text, re.M)[1]) for text in rollups)
    return kilobytes * 1024 / 1e6
