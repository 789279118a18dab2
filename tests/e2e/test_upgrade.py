"""Migrations, on a project that the first release made."""

import contextlib
import subprocess

import pytest

import released
from project import ROOT, wait_until
from simhost import SimHost
from visitor import fetch

LATER = [path.stem for path in sorted((ROOT / "sql").glob("*.sql"))][1:]


@pytest.fixture
def old(make_project, external_server):
    project = make_project(up=False, server=external_server)
    released.load(project)
    return project


def columns_of(project):
    columns = {}
    for table, column in project.sql(
            "SELECT table_name, column_name FROM information_schema.columns WHERE table_schema = "
            "DATABASE() AND table_name NOT LIKE 'migration%' ORDER BY 1, ordinal_position"):
        columns.setdefault(table, []).append(column)
    return columns


def rows_of(project, columns):
    """But for the generations, which any reload moves."""
    return sorted(map(str, project.sql("".join(
        f"SELECT '{table}', {', '.join(f'`{name}`' for name in names if 'generation' not in name)} "
        f"FROM `{table}`;" for table, names in columns.items() if table != "plan_class_spec"))))


def test_released_data_opens_whole_and_its_hosts_carry_on(old):
    columns = columns_of(old)
    before = rows_of(old, columns)
    assert "run `tender migrate`" in old.refused("status")
    assert old.json("migrate", "--dry-run") == {
        "migrations": LATER, "applied": False, "restarted": False}
    assert columns_of(old) == columns

    assert old.tender("migrate").stdout.splitlines()[:-1] == LATER
    assert len(before) > 50 and rows_of(old, columns) == before
    assert "up to date" in old.tender("migrate").stdout

    old.up().tender("audit")
    assert (old.jobs()["done"], old.jobs()["running"]) == (10, 4)
    assert "<scheduler>" in fetch(old.url)[2]
    assert "<project_config>" in fetch(old.url + "get_project_config.php")[2]
    for host in released.hosts(old):
        held = {int(row[0]) for row in old.sql(f"SELECT id FROM task WHERE host_id={host.host_id}")}
        tasks = host.contact(cpu=1, gpu=1).tasks
        assert len(tasks) >= len(held) == 2
        assert {task.avg_ncpus for task in tasks if task.version.gpus} == {0.3}
        host.finish_all()
        assert len(host.contact().acks) == len(tasks)
    wait_until(lambda: old.jobs()["done"] >= 14)
    old.tender("audit")


def test_a_migration_says_what_it_lacks_and_carries_on(old):
    account = f"`{old.database}`@`%`"
    old.server.sql(f"REVOKE ALTER, INDEX ON {old.database}.* FROM {account}")
    grant, = [line for line in old.refused("up").splitlines() if "GRANT" in line]
    assert "is partway through migration 002" in old.refused("status")
    old.server.sql(grant)

    # A table in the way is never taken for the migration's own, however often that is tried.
    old.sql("CREATE TABLE host_refusal (mine INT)")
    for _ in range(2):
        assert "already exists" in old.refused("migrate")
    assert "(from where it stopped)" in old.tender("migrate", "--dry-run").stdout

    # As if the command had died between making that table and counting the statement.
    statement = (ROOT / "sql" / "002_volunteers.sql").read_text().partition("CREATE TABLE")[2]
    old.sql(f"DROP TABLE host_refusal; CREATE TABLE {statement.partition(';')[0]};"
            "UPDATE migration_progress SET in_doubt = 1")
    assert old.json("migrate")["migrations"] == LATER
    assert old.number("SELECT COUNT(*) FROM information_schema.statistics WHERE table_schema = "
                      "DATABASE() AND table_name = 'result' AND index_name = 'host_id'")
    assert old.jobs()["total"] == 22


def test_a_migration_waits_for_a_long_transaction_without_holding_others_up(old):
    with subprocess.Popen([*old.client(), "--unbuffered"], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, text=True) as reader:
        print("BEGIN; SELECT COUNT(*) FROM account;", file=reader.stdin, flush=True)
        reader.stdout.readline()
        with subprocess.Popen([old.program, "-C", old.dir, "migrate"]) as migration:
            try:
                wait_until(lambda: old.number("SELECT COUNT(*) FROM information_schema.processlist "
                                              "WHERE state LIKE '%metadata lock%'"))
                assert old.number("SET lock_wait_timeout = 15; SELECT COUNT(*) FROM account") == 2
            finally:
                reader.stdin.close()
    assert migration.returncode == 0


@contextlib.contextmanager
def migrated_by_a_newer_node(project):
    project.sql("INSERT INTO migration VALUES (999, 1);"
                "UPDATE project SET catalog_generation = catalog_generation + 1")
    yield
    project.sql("DELETE FROM migration WHERE number = 999")


def test_services_and_commands_refuse_a_newer_schema(project):
    host = SimHost(project.url, project.add_user())
    project.submit(project.add_app(), 1)
    with migrated_by_a_newer_node(project):
        wait_until(lambda: host.contact().project_down)
        assert not host.contact(cpu=1).tasks
        wait_until(lambda: fetch(project.url + "get_project_config.php") and all(
            "newer Tender" in project.log(part)
            for part in ("feeder", "scheduler", "lifecycle", "web")))
        for command in ("status", "up", "reload", "restart", "migrate"):
            assert "newer Tender" in project.refused(command)
    assert wait_until(lambda: host.contact(cpu=1).tasks)
