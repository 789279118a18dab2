"""A project's processes: which there are, what they may do, and whether they serve."""

import contextlib
import os
import pwd
import subprocess
from pathlib import Path

import pytest

from project import PARTS
from simhost import SimHost

as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root's projects have a service user")


def service_may(project, command):
    user = pwd.getpwnam("tender")
    return subprocess.run(["sh", "-c", command], cwd=project.dir, user=user.pw_uid,
                          group=user.pw_gid, extra_groups=[], capture_output=True).returncode == 0


def processes_in(project):
    """All that have their working directory in the project's folder."""
    pids = []
    for entry in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if (entry / "cwd").readlink().is_relative_to(project.dir):
                pids.append(int(entry.name))
    return pids


def pids(project):
    return {part: project.pid(part) for part in PARTS}


def assert_gives_work(project):
    app = project.add_app()
    project.submit(app, 1)
    reply = SimHost(project.url, project.add_user()).contact(cpu=1)
    assert len(reply.tasks) == 1
