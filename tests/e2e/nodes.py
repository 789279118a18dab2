"""Further nodes of a project, set up as docs/cluster.md says."""

import copy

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
