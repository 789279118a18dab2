"""Shared by the scheduler's tests: one project for a module, and a clean queue for each test."""

import pytest

from project import PLATFORM
from simhost import SimHost

CUDA = PLATFORM + "__cuda"
HOUR = 3600


class Stage:
    """An account that wants only this test's apps, so that tests cannot see each other's jobs."""

    def __init__(self, project):
        self.project = project
        self.email = project.unique("user") + "@example.org"
        self.key = project.add_user(self.email)
        self.apps = []
        self.hosts = []

    def app(self, *options, platforms=(PLATFORM,), jobs=0, submit=()):
        self.apps.append(self.project.add_app(None, *options, platforms=platforms))
        self.prefer("--apps", ",".join(self.apps))
        if jobs:
            self.project.submit(self.apps[-1], jobs, *submit)
        return self.apps[-1]

    def prefer(self, *options):
        self.project.tender("user", "set", self.email, *options)

    def host(self, key=None, **description):
        self.hosts.append(SimHost(self.project.url, key or self.key, **description))
        return self.hosts[-1]


@pytest.fixture
def stage(shared_project):
    made = Stage(shared_project)
    yield made
    for host in made.hosts:
        host.close()
