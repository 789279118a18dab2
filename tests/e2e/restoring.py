"""Shared by the tests of backups: restored projects that are always stopped."""

import copy
import os

import pytest

from project import free_port, run_tender


def restored(original, backup, folder, *options, elsewhere=False, settings=None, server=None,
             program=None):
    """A Project that is down. It has the original's URL unless it is `elsewhere`."""
    made = copy.copy(original)
    made.dir, made._log_checked = folder, {}
    made.program = program or original.program
    made.server = server or original.server
    settings = {**(made.server.settings() if made.server else {}), **(settings or {})}
    made.database = settings.get("database.name", "tender")
    if elsewhere:
        made.port = free_port()
        made.url = f"http://127.0.0.1:{made.port}/"
        options += ("--url", made.url)
    for key, value in settings.items():
        options += ("--set", f"{key}={value}")
    run_tender("restore", backup, folder, *options, program=made.program)
    assert not made.pid("supervisor") and not made.pid("mariadb")
    if password_file := settings.get("database.password_file"):
        os.chown(password_file, -1, (folder / "upload").stat().st_gid)
    return made


@pytest.fixture
def restore(tmp_path):
    """Takes the arguments of restored(), but for the folder."""
    made = []

    def make(original, backup, *options, **how):
        made.append(restored(original, backup, tmp_path / f"restored{len(made)}", *options, **how))
        return made[-1]
    yield make
    for each in made:
        each.scratch = each.dir / "db"  # the original's is not this one's to remove
        each.close()
