"""Further nodes of a project, set up as docs/cluster.md says."""

import contextlib
import copy
import shutil

import pytest

from dbserver import public_folder
from project import Project, free_port

SHARED = ("tender.conf", "plan_class_spec.xml", "html", "keys", "download", "upload", "results",
          "archive", "stats")


def node_of(project, name):
    """A Project, down, in a folder of links beside the project's own."""
    node = copy.copy(project)
    node.dir = project.dir.with_name(name)
    node.dir.mkdir()
    (project.dir / "archive").mkdir(exist_ok=True)
    node._log_checked = {}
    for shared in SHARED:
        (node.dir / shared).symlink_to(project.dir / shared)
    return node


@pytest.fixture(scope="module")
def nodes(external_server):
    with contextlib.ExitStack() as stack:
        folder = public_folder()
        stack.callback(shutil.rmtree, folder)
        first = Project(folder, server=external_server)
        stack.callback(first.close)
        second = node_of(first, "second")
        stack.callback(second.close)
        # On one machine they cannot share a port, and so not tender.conf either.
        (second.dir / "tender.conf").unlink()
        shutil.copy(first.dir / "tender.conf", second.dir)
        address = f"127.0.0.1:{free_port()}"
        second.set("web.listen", address, reload=False)
        second.url = f"http://{address}/"
        yield second.up(), first.up()
