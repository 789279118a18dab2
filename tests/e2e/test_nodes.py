"""Two nodes on one database. tests/cluster has them on Galera, behind nginx and under faults."""

import collections
import os
import signal

import pytest

from budgeting import START, Fleet, feeder, run
from living import Study
from project import wait_until
from sending import Stage
from simhost import GB

pytest_plugins = ["nodes"]


@pytest.fixture
def stage(nodes):
    return Stage(nodes[1])


def announce(nodes):
    """A command waits only for its own node; the other would notice within a second."""
    nodes[0].tender("reload")


def take(node, host, count=1):
    host.url = node.url
    return wait_until(lambda: host.contact(cpu=count).tasks)


def leases(project, app):
    """By feeder, the task ids in its leases."""
    held = collections.defaultdict(set)
    for holder, task_id in project.sql(
            "SELECT feeder_id, task_id FROM lease JOIN ready USING (queue_id) "
            "JOIN queue ON queue.id = queue_id JOIN batch ON batch.id = batch_id "
            f"JOIN app ON app.id = app_id WHERE app.name = '{app}' "
            "AND task_id BETWEEN first_task_id AND last_task_id"):
        held[holder].add(int(task_id))
    return held


def keep_busy(nodes, hosts, app):
    """Takes jobs at both nodes until both hold leases, and returns those."""
    def both_hold():
        for node, host in zip(nodes, hosts):
            take(node, host)
        held = leases(nodes[0], app)
        return len(held) == 2 and not set.intersection(*held.values()) and held
    return wait_until(both_hold)


def rollbacks(server):
    return int(server.sql("SHOW GLOBAL STATUS LIKE 'Com_rollback'").split()[1])


def test_busy_nodes_keep_apart_and_either_can_have_every_job(nodes, stage, external_server):
    app = stage.app(jobs=1500, submit=("--disk", "1K", "--memory", "1M"))
    hosts = [stage.host(cpus=2000), stage.host(cpus=2000)]
    assert all(len(held) < 200 for held in keep_busy(nodes, hosts, app).values())
    before = rollbacks(external_server)
    for _ in range(40):
        for node, host in zip(nodes, hosts):
            take(node, host, 3)
    assert rollbacks(external_server) - before < 60  # of 80 requests; without leases, each has one

    while (left := 1500 - sum(len(host.tasks) for host in hosts)):
        take(nodes[0], hosts[0], left)
    assert not hosts[0].tasks.keys() & hosts[1].tasks.keys()
    assert not hosts[1].contact(cpu=1).tasks


@pytest.mark.slow
def test_a_dead_nodes_jobs_return_to_the_head_of_the_queue(nodes, stage):
    app = stage.app(jobs=3000)
    hosts = [stage.host(cpus=2000), stage.host(cpus=2000)]
    keep_busy(nodes, hosts, app)
    nodes[1].kill("feeder", wait=True)
    assert nodes[0].number("SELECT COUNT(*) FROM feeder") == 2  # it is the same one again

    due = ",".join(map(str, set.union(*keep_busy(nodes, hosts, app).values())))
    frozen = nodes[1].pid("feeder")
    os.kill(frozen, signal.SIGSTOP)
    try:
        wait_until(lambda: take(nodes[0], hosts[0], 8) and
                   not nodes[0].sql(f"SELECT 1 FROM ready WHERE task_id IN ({due})"))
    finally:
        os.kill(frozen, signal.SIGCONT)
    assert len(hosts[0].tasks) < 1500


@pytest.mark.slow
def test_a_lane_still_rotates_while_another_node_is_busy_with_it(nodes, stage):
    too_big = [{"name": f"big{i}", "memory": "31G"} for i in range(2500)]
    nodes[1].submit(stage.app(), [*too_big, {"name": "near", "memory": "28G"}])
    small, large = stage.host(memory=32.0 * GB), stage.host(cpus=200, memory=64.0 * GB)
    small.url = nodes[0].url
    task, = wait_until(lambda: take(nodes[1], large) and small.contact(cpu=1).tasks)
    assert task.job == "near"


def test_a_hosts_limits_hold_across_nodes(nodes, stage):
    stage.app(jobs=20)
    host = stage.host(cpus=64)
    for node in nodes:
        node.set("scheduler.max_tasks_per_host", 5)
    try:
        assert len(take(nodes[0], host, 3)) == 3
        assert len(take(nodes[1], host, 10)) == 2
        host.url = nodes[0].url
        assert not host.contact(cpu=10).tasks
    finally:
        for node in nodes:
            node.set("scheduler.max_tasks_per_host", 2000)


def test_use_at_one_node_counts_against_a_share_at_the_other(nodes, stage):
    app = stage.app(jobs=200, submit=("--submitter", "early"))
    host = stage.host(cpus=200)
    while len(host.tasks) < 40:
        take(nodes[0], host, 40 - len(host.tasks))
    charged = ("SELECT cpu FROM submitter_usage JOIN submitter ON id = submitter_id "
               "WHERE name = 'early'")
    wait_until(lambda: nodes[1].sql(charged))
    late = nodes[1].submit(app, 200, "--submitter", "late")
    assert sum(task.job in late for task in take(nodes[1], host, 60)) == pytest.approx(50, abs=3)


def test_a_budget_is_learnt_from_tasks_sent_by_one_node_and_reported_to_the_other(nodes):
    fleet = Fleet(nodes[1])
    announce(nodes)
    host = fleet.host()
    contact = host.contact

    def alternate(**wants):
        host.url = nodes[host.rpc_seqno % 2].url
        return contact(**wants)

    host.contact = alternate
    values = run(host, feeder(0.5, starved=1.5), 40)
    assert values[0] == START and values[-1] == 1


@pytest.mark.slow
def test_two_life_cycles_assimilate_each_job_once(nodes):
    project = nodes[1]
    program = project.write("assimilate", '#!/bin/sh\necho "$1" >> results/assimilated\n')
    program.chmod(0o755)
    study = Study(project, "--assimilator", program)
    names = study.submit(60)
    announce(nodes)
    host = study.host()
    study.take(host, 60)
    for turn, task in enumerate(host.running):
        host.finish(task)
        host.url = nodes[turn % 2].url
        assert host.contact().acks
    wait_until(lambda: project.number(f"SELECT done FROM batch WHERE name = '{study.name}'") == 60)
    assert sorted((project.dir / "results" / "assimilated").read_text().split()) == sorted(names)
    for node in nodes:
        node.tender("audit")
        node.check_health()
