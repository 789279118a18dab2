"""A small project as release 0.1.0 left it, kept in tests/data/released.

Run this file with that release's `tender` as its argument to make the data anew.
"""

import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from project import PLATFORM, ROOT, Project
from simhost import Gpu, SimHost

DATA = ROOT / "tests" / "data" / "released"
FILES = ("tender.conf", "html", "download", "keys/code_sign_public")


def copy_files(source, target):
    for name in FILES:
        for path in [source / name, *(source / name).rglob("*")]:
            if path.is_file() and "/." not in str(path.relative_to(source)):
                (target / path.relative_to(source)).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(path, target / path.relative_to(source))


def load(project):
    """Turns a new project on an external server, which is down, into the released one."""
    own = {row["setting"]: row["value"] for row in project.json("settings")
           if row["setting"].startswith(("database.", "project.url"))}
    project.server.sql(f"DROP DATABASE {project.database}; CREATE DATABASE {project.database}")
    project.sql((ROOT / "sql" / "001_schema.sql").read_text() +
                "CREATE TABLE migration (number INT PRIMARY KEY, finished BOOL NOT NULL);" +
                (DATA / "rows.sql").read_text())
    for folder in ("html", "stats"):
        shutil.rmtree(project.dir / folder)
    copy_files(DATA, project.dir)
    project.set(own, reload=False)
    shutil.copyfile(project.dir / "tender.conf", project.dir / "run" / "tender.conf")


def hosts(project):
    """The hosts that hold its tasks, having lost them."""
    for facts in json.loads((DATA / "hosts.json").read_text()):
        host = SimHost(project.url, facts.pop("key"), gpus=[Gpu()])
        vars(host).update(facts)
        yield host


def work(project):
    """Leaves jobs in every state, and returns the hosts."""
    forever = ("--deadline", "3650d")
    project.add_app("cpu", *forever)
    project.add_app("gpu", *forever, platforms=[PLATFORM + "__cuda"])
    project.submit("cpu", 8, "--submitter", "ada", "--batch", "first")
    project.submit("gpu", 14, "--submitter", "bo")
    crew = [SimHost(project.url, project.add_user(), gpus=[Gpu()]) for _ in range(2)]
    for host in crew:
        for _ in range(4):
            host.contact(gpu=1)
            host.finish_all(elapsed=600, cpu=180, stderr="caf\udce9\n")
        first, second, _ = host.contact(cpu=3).tasks
        host.finish(first)
        host.finish(second, exit_status=1)
        host.contact(gpu=1)
    project.wait_until(lambda: project.jobs()["done"] == 10)
    project.wait_until(lambda: not project.number("SELECT COUNT(*) FROM event"))
    return crew


def make(program):
    with tempfile.TemporaryDirectory() as folder:
        project = Project(folder, program=program).up()
        try:
            crew = work(project)
            rows = subprocess.run(
                ["mariadb-dump", *project.client()[1:], "--compact", "--no-create-info",
                 "--replace", "--hex-blob", "--skip-extended-insert"],
                cwd=project.dir, check=True, capture_output=True, text=True).stdout
            shutil.rmtree(DATA, ignore_errors=True)
            copy_files(project.dir, DATA)
        finally:
            project.close()
    # The sixth column of an account is computed.
    rows = re.sub(r"(`account` VALUES \((?:[^,]*,){5})[^,]*", r"\1DEFAULT", rows)
    (DATA / "rows.sql").write_text("".join(re.findall(r"^REPLACE .*\n", rows, re.M)))
    (DATA / "hosts.json").write_text(json.dumps(
        [{"key": host.authenticator, "host_id": host.host_id, "rpc_seqno": host.rpc_seqno,
          "cpid": host.cpid} for host in crew], indent=1) + "\n")


if __name__ == "__main__":
    make(Path(sys.argv[1]))
