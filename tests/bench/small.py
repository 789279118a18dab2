"""Tender as the benchmarks see a server: a project with one app, and only the jobs it needs."""

import time

from processes import cpu_seconds, project_processes
from project import PLATFORM, Project

APP = "bench"
QUIET_SECONDS, QUIET_TRIES, QUIET_CORES = 0.1, 30, 0.15


class SmallProject:
    """`start` gives it a `url`. Subclasses grow it in one direction each."""

    title = "The small case"
    gpu = False
    pieces = 1  # into which each run is cut, with the queue refilled in between
    targets = [[APP]]  # `tender submit` shares the jobs out among these arguments

    def __init__(self, folder, options, case):
        self.folder, self.options, self.case = folder, options, case
        self.project = None

    def start(self):
        if self.project:  # kept from an earlier run
            self.project.up()
            return
        settings = dict(each.split("=", 1) for each in self.options.set)
        self.project = Project(self.folder, settings=settings)
        self.url = self.project.scheduler_url
        self.project.up()
        self.keys = [self.project.add_user() for _ in range(self.options.accounts)]
        self.add_apps()
        self.grow()

    def add_apps(self):
        self.project.add_app(APP, "--quorum", self.case.quorum,
                             platforms=[PLATFORM + "__cuda" * self.gpu])

    def grow(self):
        pass

    def sized(self, count):
        return max(round(count * self.options.size), 1)

    def host_lines(self):
        return self.keys

    def resume(self, work):
        """All of Tender runs all the time."""

    def pause(self):
        """Lets the database finish its background work, which would slow the next server."""
        pids = sum(project_processes(self.project).values(), [])
        for _ in range(QUIET_TRIES):
            before = sum(cpu_seconds(pids))
            time.sleep(QUIET_SECONDS)
            if sum(cpu_seconds(pids)) - before < QUIET_CORES * QUIET_SECONDS:
                return

    def job_lines(self, count):
        prefix = f"job{time.time_ns()}"
        return (f'{{"name": "{prefix}_{i}", "args": "--seed {i}"}}\n' for i in range(count))

    def submit_to(self, target, count):
        path = self.project.scratch / "jobs.jsonl"
        with open(path, "w") as file:
            file.writelines(self.job_lines(count))
        start = time.monotonic()
        self.project.tender("submit", *target, path, timeout=3600)
        seconds = time.monotonic() - start
        path.unlink()
        return seconds

    def submit(self, count):
        """Returns the seconds from a finished list until the jobs can be sent."""
        return sum(self.submit_to(each, -(-count // len(self.targets))) for each in self.targets)

    def count(self):
        """Jobs that are ready and that are done, and successful results that are stored."""
        jobs = self.project.jobs()
        return {"ready": jobs["ready"], "done": jobs["done"],
                "reported": jobs["done"] * self.case.quorum}

    def stop(self):
        if self.project:
            self.project.down()
            self.project.check_health()


class GpuProject(SmallProject):
    title = "GPU tasks"
    gpu = True
