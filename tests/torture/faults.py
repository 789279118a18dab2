"""The faults. Each is a function of a Rig that returns once the failed part is back, and may return
the monotonic time at which it came back if that was earlier."""

import os
import signal
import socket
import time
from functools import partial
from pathlib import Path

from crowd import Volunteer
from rig import DAY

CRASH_POINTS = {
    "scheduler": ["after-claim", "before-commit", "after-commit", "before-reply", "after-reply"],
    "upload": ["during-upload", "before-upload-link", "after-upload-link", "before-upload-reply"],
    "lifecycle": ["before-assimilation", "after-assimilation", "after-job-commit"],
}
# Past the window's header and its first lanes, and past all the lanes; see cache/segment.h.
HEADER_BYTES, FIRST_LANES_END, LANES_END = 40, 1000, 400_000


def await_successor(rig, part, pid):
    rig.wait(lambda: rig.project.pid(part) not in (pid, None), f"a new {part}")


def database_listens(rig):
    folder = os.open(rig.project.dir / "run", os.O_PATH)
    with socket.socket(socket.AF_UNIX) as probe:
        listens = probe.connect_ex(f"/proc/self/fd/{folder}/mariadb.sock") == 0
    os.close(folder)
    return listens


def excuse_death(rig, part):
    return rig.project.kill(part, 0)


def kill(part, rig):
    await_successor(rig, part, rig.project.kill(part))
    if part == "mariadb":
        rig.wait(lambda: database_listens(rig), "the database")


def kill_supervisor(rig):
    """The project must serve on without one."""
    rig.project.kill("supervisor")
    rig.await_flow()
    rig.project.up()


def crash(part, point, rig):
    pid = excuse_death(rig, part)
    rig.trip(part, point)
    await_successor(rig, part, pid)


def lose_commit(part, rig):
    rig.trip(part, "lose-commit")


def mishap(action, rig):
    rig.wait(rig.random.choice(rig.volunteers).suffer(action).done, action.__name__)


def fill_disk(rig):
    switch = rig.switches / "disk-full"
    refusals = rig.project.log("upload").count("No space")
    switch.touch()
    try:
        rig.wait(lambda: rig.project.log("upload").count("No space") > refusals, "a failed write")
        time.sleep(rig.random.uniform(0, 0.4))
    finally:
        switch.unlink()


def is_frozen(pid):
    return all(stat.read_text().rpartition(") ")[2][0] == "T"
               for stat in Path(f"/proc/{pid}/task").glob("*/stat"))


def freeze_database(until_shed, rig):
    ledger, pid = rig.ledger, rig.project.pid("mariadb")
    os.kill(pid, signal.SIGSTOP)
    try:
        rig.wait(lambda: is_frozen(pid), "the database to freeze")
        since, earlier = time.monotonic(), len(ledger.delays)
        if until_shed:
            rig.wait(lambda: len(ledger.delays) >= earlier + 20, "hosts to be sent away")
            delays = set(ledger.delays[earlier:])
            assert len(delays) > 1 and all(0 < delay < 60 for delay in delays), delays
        else:
            time.sleep(rig.random.uniform(0.05, 0.5))
        assert ledger.last_served < since, "a request was served with the database frozen"
    finally:
        os.kill(pid, signal.SIGCONT)


def step_clock(direction, rig):
    rig.set_clock(direction * rig.random.choice([1, 3600, 2 * DAY]))


def spoil(start, end, file, rig):
    os.pwrite(file.fileno(), rig.random.randbytes(end - start), start)


def zero(file, rig):
    os.pwrite(file.fileno(), bytes(os.fstat(file.fileno()).st_size), 0)


def truncate(file, rig):
    """Whoever touches what is cut off gets SIGBUS, and is started again."""
    for part in ("feeder", "scheduler"):
        excuse_death(rig, part)
    file.truncate(rig.random.choice([0, 100, LANES_END]))


def scatter(file, rig):
    """Into the header, the lanes, the slots and the text, with some of each left whole."""
    for start in range(8, os.fstat(file.fileno()).st_size - 8, 251):
        spoil(start, start + 8, file, rig)


def damage_window(harm, rig):
    path = rig.project.dir / "run" / "window"
    with open(path, "r+b", buffering=0) as file:
        harm(file, rig)
        since, damaged = time.monotonic(), os.fstat(file.fileno())
        rig.wait(lambda: path.exists() and not os.path.samestat(path.stat(), damaged),
                 "a new window")
    return since


def without_loss(change, rig):
    before = rig.ledger.unanswered
    pids = {part: rig.project.pid(part) for part in ("scheduler", "upload")}
    change(rig)
    for part, pid in pids.items():
        await_successor(rig, part, pid)
    assert rig.ledger.unanswered == before, "a request was dropped"


def reload(rig):
    """With settings that restart both FastCGI services, and have nginx reload."""
    now = rig.project.number("SELECT next_job_id FROM project")
    rig.project.set({"scheduler.max_request": 10**8 + now, "upload.max_size": 10**8 + now})


def restart(rig):
    rig.project.tender("restart")


# By name: the fault, and how often it is drawn. Those that take seconds are drawn less.
FAULTS = {
    **{f"kill {part}": (partial(kill, part), 12)
       for part in ("nginx", "feeder", "scheduler", "lifecycle", "upload")},
    "kill mariadb": (partial(kill, "mariadb"), 8),
    "kill supervisor": (kill_supervisor, 1),
    **{f"crash {point}": (partial(crash, part, point), 10)
       for part, points in CRASH_POINTS.items() for point in points},
    **{f"lose {part} commit": (partial(lose_commit, part), 15)
       for part in ("scheduler", "lifecycle")},
    **{action.__name__.replace("_", " "): (partial(mishap, action), 12)
       for action in (Volunteer.drop_reply, Volunteer.repeat_reply, Volunteer.repeat_request,
                      Volunteer.clone, Volunteer.restore)},
    "full disk": (fill_disk, 12),
    "freeze database": (partial(freeze_database, False), 10),
    "freeze database for long": (partial(freeze_database, True), 1),
    "clock forward": (partial(step_clock, 1), 8),
    "clock back": (partial(step_clock, -1), 8),
    **{f"window {name}": (partial(damage_window, harm), 4) for name, harm in {
        "deleted": lambda file, rig: os.unlink(file.name),
        "zeroed": zero,
        "truncated": truncate,
        "header": partial(spoil, 0, HEADER_BYTES),
        "lanes": partial(spoil, HEADER_BYTES, FIRST_LANES_END),
        "scattered": scatter,
    }.items()},
    "reload": (partial(without_loss, reload), 4),
    "restart": (partial(without_loss, restart), 4),
}
