"""A project with hooks.c loaded, two apps, a supply of jobs and a crowd of hosts."""

import os
import random
import shutil
import tempfile
import time
from pathlib import Path

from crowd import Ledger, Volunteer
from living import output_template
from project import BUILD, Project

DAY = 86400
CREDIT_PER_JOB = 2
FPOPS = CREDIT_PER_JOB / 200 * 1e9 * DAY
APPS = {"single": 1, "pair": 2}  # and their quorums
BACKLOG_JOBS = 150
HOSTS = 4
PATIENCE_SECONDS = 60


class HookedProject(Project):
    environment = None

    def tender(self, *args, **options):
        return super().tender(*args, env=self.environment, **options)


class Rig:
    def __init__(self, folder, seed, pause=0.03):
        self.random = random.Random(seed)
        self.pause = pause
        self.ledger = Ledger()
        self.volunteers = []
        self.jobs = set()
        self.project = HookedProject(folder, settings={"database.buffer_pool": "64M"})
        self.hooks = Path(tempfile.mkdtemp(prefix="tender-hooks-"))
        self.switches = self.hooks / "switches"
        self.assimilated = self.project.dir / "results" / "assimilated.log"

    def __enter__(self):
        try:
            self._load_hooks()
            self.project.up()
            self._add_apps()
            self.stock_up()
            for _ in range(HOSTS):
                self.add_volunteer()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.stop_hosts()
        try:
            self.project.close()
        finally:
            shutil.rmtree(self.hooks)

    def _load_hooks(self):
        """They lie where the services' user can reach them, who is not root if we are."""
        owner = (self.project.dir / "upload").stat()
        self.hooks.chmod(0o755)
        self.switches.mkdir()
        os.chown(self.switches, owner.st_uid, owner.st_gid)
        library = shutil.copy(BUILD / "tests" / "torture" / "hooks.so", self.hooks)
        self.project.environment = {**os.environ, "LD_PRELOAD": library,
                                    "TORTURE_DIR": str(self.switches)}

    def _add_apps(self):
        template = self.project.write("out.xml", output_template({"out": ""}))
        assimilator = self.hooks / "assimilate"
        assimilator.write_text(
            '#!/bin/sh\ntest -s "$2/out" && echo "$1" >> results/assimilated.log')
        assimilator.chmod(0o755)
        for app, quorum in APPS.items():
            self.project.add_app(app, "--output-template", template, "--quorum", quorum,
                                 "--deadline", "1d", "--max-total", 100,
                                 "--assimilator", assimilator if quorum == 1 else "none")

    def add_volunteer(self):
        self.volunteers.append(
            Volunteer(self.project, self.ledger, self.random.random(), self.pause))

    def stop_hosts(self):
        for volunteer in self.volunteers:
            volunteer.stopping.set()
        for volunteer in self.volunteers:
            volunteer.join()

    def submit(self, app, count, batch, *options):
        names = self.project.submit(app, count, "--batch", batch, "--submitter", app,
                                    "--fpops", FPOPS, *options)
        self.jobs.update(names)
        return names

    def stock_up(self):
        waiting = dict(self.project.sql(
            "SELECT batch.name, COUNT(*) FROM ready JOIN queue ON queue.id = queue_id "
            "JOIN batch ON batch.id = batch_id GROUP BY batch.name"))
        for app in APPS:
            if int(waiting.get(app, 0)) < BACKLOG_JOBS:
                self.submit(app, BACKLOG_JOBS, app)

    def wait(self, condition, what, pause=0.01):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not condition():
            for volunteer in self.volunteers:
                if volunteer.failure:
                    raise volunteer.failure
            assert time.monotonic() < deadline, f"waited {PATIENCE_SECONDS} s for {what}"
            time.sleep(pause)

    def await_flow(self):
        """Submits a job, and waits until a host has run it and its output has been delivered."""
        name, = self.submit("single", 1, "urgent", "--priority", 1)
        self.wait((self.project.dir / "results" / name).exists, f"the job {name}")

    def trip(self, part, name):
        """Sets a switch that acts once, and waits until it has."""
        switch = self.switches / f"tender-{part}.{name}"
        switch.touch()
        self.wait(lambda: not switch.exists(), switch.name)

    def set_clock(self, seconds):
        (self.switches / "next").symlink_to(str(seconds))
        (self.switches / "next").replace(self.switches / "clock")

    def finish(self):
        """Lets every job end. Tasks that restored hosts have forgotten must first time out."""
        self.add_volunteer()
        self.set_clock(5 * DAY)
        self.wait(lambda: not self.project.sql("SELECT 1 FROM job WHERE state = 0 LIMIT 1"),
                  "the last jobs", pause=0.25)
        self.stop_hosts()
        self.wait(lambda: not self.project.sql("SELECT 1 FROM event WHERE due = 0 LIMIT 1"),
                  "the last verdicts", pause=0.1)
