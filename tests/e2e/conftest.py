"""Fixtures that give a test a real project, and always stop it.

    project          up, with --profile replay, for one test
    shared_project   the same, for a whole module
    make_project     make_project(up=True, **arguments of Project), for one test
    make_shared_project   the same, for a module's own fixtures
    external_server  a database server for the whole run, to give Project as `server`

With TENDER_MYSQL set to a prefix that has bin/mysqld, every project uses that server, by TLS,
except in the modules that test a project's own MariaDB.
"""

import contextlib
import signal

import pytest

from dbserver import MYSQL, ExternalServer
from project import Project

pytest_plugins = ["sending"]
open_projects = []
OWN_DATABASE_MODULES = ("test_project", "test_faults", "test_supervisor")


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: takes over 10 s; left out of the sanitizer run")
    # So that fixtures are torn down when a time limit ends the run.
    signal.signal(signal.SIGTERM, signal.default_int_handler)


@pytest.fixture(scope="session")
def external_server():
    with contextlib.closing(ExternalServer()) as server:
        yield server.start()


def project_maker(request, tmp_path_factory):
    external = MYSQL and request.module.__name__ not in OWN_DATABASE_MODULES
    server = request.getfixturevalue("external_server") if external else None
    with contextlib.ExitStack() as stack:
        def make(up=True, **arguments):
            made = Project(tmp_path_factory.mktemp("project"), **{"server": server, **arguments})
            open_projects.append(made)
            stack.callback(made.close)
            stack.callback(open_projects.remove, made)
            return made.up() if up else made
        yield make


@pytest.fixture
def make_project(request, tmp_path_factory):
    yield from project_maker(request, tmp_path_factory)


@pytest.fixture(scope="module")
def make_shared_project(request, tmp_path_factory):
    yield from project_maker(request, tmp_path_factory)


@pytest.fixture
def project(make_project):
    return make_project()


@pytest.fixture(scope="module")
def shared_project(make_shared_project):
    return make_shared_project()


@pytest.fixture(autouse=True)
def healthy_projects():
    """Blames the test during which a shared project's service crashed."""
    yield
    for each in open_projects:
        each.check_health()
