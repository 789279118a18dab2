"""Shared by the life cycle's tests: an app with outputs, and hosts that work only for it."""

import time

import pytest

from project import PLATFORM
from simhost import SimHost

OPEN, DONE, FAILED, CANCELLED = range(4)
INPUT_TEMPLATE = ("<input_template><file_info/><workunit><file_ref><open_name>in</open_name>"
                  "</file_ref></workunit></input_template>")


def output_template(slots):
    """slots is {open name: further elements}."""
    infos = "".join(f"<file_info><name><OUTFILE_{i}/></name><max_nbytes>1e6</max_nbytes>"
                    f"{extra if 'gzip' in extra else ''}</file_info>"
                    for i, extra in enumerate(slots.values()))
    refs = "".join(f"<file_ref><file_name><OUTFILE_{i}/></file_name><open_name>{name}</open_name>"
                   f"{'' if 'gzip' in extra else extra}</file_ref>"
                   for i, (name, extra) in enumerate(slots.items()))
    return f"<output_template>{infos}<result>{refs}</result></output_template>"


class Study:
    """An app, and a batch of the same name."""

    def __init__(self, project, *options, slots=None, inputs=False, platforms=(PLATFORM,)):
        self.project = project
        template = project.write("out.xml", output_template(slots or {"out": ""}))
        if inputs:
            options += ("--input-template", project.write("in.xml", INPUT_TEMPLATE))
        self.name = project.add_app(None, "--output-template", template, *options,
                                    platforms=platforms)

    def submit(self, jobs=1, *options):
        return self.project.submit(self.name, jobs, "--batch", self.name, "--fpops", "864e9",
                                   *options)

    def host(self, key=None, **description):
        """On an account of its own, unless key is given."""
        if not key:
            email = self.project.unique("user") + "@example.org"
            key = self.project.add_user(email)
            self.project.tender("user", "set", email, "--apps", self.name)
        return SimHost(self.project.url, key, **{"cpus": 64, "memory": 2.0**40, **description})

    def take(self, host, count=1):
        """Waits until the host has been sent this many more tasks."""
        tasks = []

        def enough():
            tasks.extend(host.contact(cpu=count - len(tasks)).tasks)
            return len(tasks) >= count
        self.project.wait_until(enough, what=f"{count} tasks")
        return tasks

    def run(self, host, count=1, **how):
        """Takes, finishes and reports tasks, and waits until they have been looked at."""
        tasks = self.take(host, count)
        self.report(host, *tasks, **how)
        return tasks

    def report(self, host, *tasks, **how):
        for task in tasks:
            host.finish(task, **how)
        host.contact()
        self.settle()

    def settle(self):
        self.project.wait_until(lambda: not self.project.sql(
            "SELECT 1 FROM event JOIN app ON app_id = id "
            f"WHERE name = '{self.name}' AND due = 0 LIMIT 1"), what="the life cycle")

    def job(self, name):
        """Its state and marks."""
        (state, marks), = self.project.sql(f"SELECT state, marks FROM job WHERE name = '{name}'")
        return int(state), marks

    def await_job(self, name, state, marks):
        self.project.wait_until(lambda: self.job(name) == (state, marks),
                                what=f"{state} {marks}, from {self.job(name)}")

    def batch(self, column):
        return self.project.sql(f"SELECT {column} FROM batch WHERE name = '{self.name}'")[0][0]

    def pass_deadline(self, host, seconds_ago=1):
        """Moves the deadlines of the host's tasks into the past."""
        past = int(time.time()) - seconds_ago
        self.project.sql(f"UPDATE task SET deadline = {past} WHERE host_id = {host.host_id};"
                         f"UPDATE host SET check_time = {past} WHERE id = {host.host_id}")
        with open(self.project.dir / "run" / "lifecycle.bell", "w") as bell:
            bell.write("!")

    def credit(self, host):
        """The host's, which must also be its account's."""
        (own, account), = self.project.sql(
            "SELECT IFNULL(host_credit.credit, 0), account.credit FROM host JOIN account ON "
            "account.id = account_id LEFT JOIN host_credit ON host_id = host.id "
            f"WHERE host.id = {host.host_id}")
        assert float(own) == pytest.approx(float(account))
        return round(float(own), 6)

    def results(self, job):
        return {file.name: file.read_bytes()
                for file in (self.project.dir / "results" / job).iterdir()}

    def uploads(self, task):
        return [path for file in task.outputs
                for path in (self.project.dir / "upload").glob(f"*/{file.name}*")]


def script(project, body):
    path = project.write(project.unique("program"), "#!/bin/sh\n" + body + "\n")
    path.chmod(0o755)
    return path


@pytest.fixture
def study(shared_project):
    """study(*options of `app add`) makes a Study. The project must pass its audit afterwards."""
    yield lambda *options, **how: Study(shared_project, *options, **how)
    shared_project.tender("audit")
