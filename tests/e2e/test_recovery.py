"""The scheduler and the feeder when another part fails."""

import os
import signal

import pytest


def take_one(stage, host):
    return stage.project.wait_until(lambda: host.contact(cpu=1).tasks)[0]


def test_nothing_is_acknowledged_while_the_database_is_down(stage):
    project = stage.project
    stage.app(jobs=2)
    host = stage.host()
    task = take_one(stage, host)
    host.finish(task)
    supervisor = project.pid("supervisor")
    os.kill(supervisor, signal.SIGSTOP)
    try:
        project.kill("mariadb")
        reply = host.contact(cpu=1)
    finally:
        os.kill(supervisor, signal.SIGCONT)
    assert reply.project_down and "database is down" in reply.message
    assert not reply.acks and not reply.task_names and 0 < reply.request_delay < 60
    assert take_one(stage, host).name != task.name
    assert project.number(f"SELECT COUNT(*) FROM result WHERE host_id = {host.host_id}") == 1


@pytest.mark.parametrize("part", ["feeder", "scheduler"])
def test_work_flows_again_after_a_part_is_killed(stage, part):
    stage.app(jobs=1)
    host = stage.host()
    first = take_one(stage, host)
    stage.project.kill(part, wait=True)
    stage.project.submit(stage.apps[0], 1)
    assert take_one(stage, host).name != first.name


def test_a_deleted_window_is_made_again(stage):
    stage.app(jobs=1)
    (stage.project.dir / "run" / "window").unlink()
    assert take_one(stage, stage.host())


def test_the_database_decides_over_the_window(stage):
    names = stage.project.submit(stage.app(), 600)
    stage.project.sql("DELETE ready FROM ready JOIN job ON id = task_id DIV 1000 "
                      f"WHERE name LIKE '{names[0][:-1]}%' AND name <> '{names[-1]}'")
    assert [task.job for task in stage.host().contact(cpu=2).tasks] == names[-1:]


def test_replicas_in_the_window_go_to_different_accounts(stage):
    project = stage.project
    app = stage.app("--quorum", "3", jobs=1)
    first = take_one(stage, stage.host())
    key = project.add_user("second@example.org")
    project.tender("user", "set", "second@example.org", "--apps", app)
    assert take_one(stage, stage.host(key)).job == first.job
    assert not stage.host(key).contact(cpu=1).tasks and not stage.host().contact(cpu=1).tasks


def test_a_request_that_cannot_be_stored_fails_alone(stage):
    stage.app(jobs=2)
    bad, good = stage.host(), stage.host()
    task = take_one(stage, bad)
    bad.finish(task)
    stage.project.sql(f"ALTER TABLE result ADD CONSTRAINT spoilt CHECK (host_id <> {bad.host_id})")
    reply = bad.contact(cpu=1)
    assert reply.project_down and not reply.acks and not reply.task_names
    assert good.contact(cpu=1).tasks  # the job that the failed request had claimed
    stage.project.sql("ALTER TABLE result DROP CONSTRAINT spoilt")
    assert bad.contact().acks == [task.name]


def test_a_later_copy_does_not_stand_in_for_a_stale_claim(stage):
    """Three neighbours are claimed as one range, in which the middle job has started over."""
    project = stage.project
    names = project.submit(stage.app(), 3)
    middle = 1000 * project.number(f"SELECT id FROM job WHERE name = '{names[1]}'")
    project.sql(f"UPDATE job SET copies = 2, marks = 'w.' WHERE name = '{names[1]}';"
                f"UPDATE ready SET task_id = task_id + 1 WHERE task_id = {middle}")
    host = stage.host()
    sent = host.contact(cpu=3).task_names
    assert {f"{names[0]}_0", f"{names[2]}_0"} <= set(sent) and f"{names[1]}_0" not in sent
    assert project.sql(f"SELECT task_id FROM ready WHERE task_id = {middle + 1} UNION "
                       f"SELECT id FROM task WHERE id = {middle + 1}")
