"""Fair share between submitters, and jobs that must not block others."""

import collections
import random

import pytest

from simhost import GB, SimHost

SMALL = ("--disk", "1M")


@pytest.fixture
def fleet(project):
    key = project.add_user()
    return [SimHost(project.url, key, cpus=8, memory=32.0 * GB) for _ in range(4)]


def submit_as(project, app, submitter, count, *options):
    project.submit(app, [{"name": f"{submitter}.{i}"} for i in range(count)],
                   "--submitter", submitter, *SMALL, *options)


def work(fleet, rounds, how=lambda submitter: {"elapsed": 900}):
    """Returns each submitter's tasks, as the arguments with which they were finished."""
    finished = collections.defaultdict(list)
    for _ in range(rounds):
        for host in fleet:
            for task in host.contact(cpu=8).tasks:
                submitter = task.job.split(".")[0]
                finished[submitter].append(how(submitter))
                host.finish(task, **finished[submitter][-1])
    return finished


def test_memory_is_charged_whether_asked_for_or_only_used(project, fleet):
    app = project.add_app()
    submit_as(project, app, "light", 1500, "--memory", "1G")
    submit_as(project, app, "heavy", 1500, "--memory", "16G")
    submit_as(project, app, "sly", 1500, "--memory", "1G")
    finished = work(fleet, 50, lambda submitter: {
        "elapsed": 900, "peak_memory": 16 * GB if submitter == "sly" else GB // 2})
    assert len(finished["light"]) / len(finished["heavy"]) == pytest.approx(4, rel=0.1)
    assert len(finished["light"]) / len(finished["sly"]) == pytest.approx(4, rel=0.1)


@pytest.mark.slow
def test_twenty_unequal_submitters_each_get_their_share(project, fleet):
    app = project.add_app()
    rng = random.Random(1)
    shares = {f"s{i}": 1 + i % 5 for i in range(20)}
    for submitter, share in shares.items():
        submit_as(project, app, submitter, 1500)
        project.tender("share", "set", submitter, share)
    finished = work(fleet, 220, lambda submitter: {"elapsed": rng.uniform(600, 1200)})
    usage = {name: sum(task["elapsed"] for task in tasks) for name, tasks in finished.items()}
    for submitter, share in shares.items():
        assert usage[submitter] / sum(usage.values()) == \
            pytest.approx(share / sum(shares.values()), rel=0.03), submitter


def test_usage_outlives_the_scheduler_and_decays(project, fleet):
    app = project.add_app()
    submit_as(project, app, "early", 20000)
    work(fleet, 3)
    submit_as(project, app, "late", 10)
    project.wait_until(lambda: project.number("SELECT COUNT(*) FROM submitter_usage"))
    project.kill("scheduler", wait=True)
    assert {task.job.split(".")[0] for task in fleet[0].contact(cpu=10).tasks} == {"late"}

    def used():
        return project.number("SELECT MAX(cpu) FROM submitter_usage")
    before = used()
    project.sql("UPDATE submitter_usage SET time = time - 86400")
    fleet[1].contact(cpu=1)
    project.wait_until(lambda: used() < 0.6 * before)
    assert used() == pytest.approx(before / 2, rel=0.05)


def test_jobs_that_fit_no_host_do_not_block_those_that_do(project, fleet):
    app = project.add_app()
    too_big = [{"name": f"huge{i}", "memory": "500G"} for i in range(2000)]
    just_too_big = [{"name": f"big{i}", "memory": "31G"} for i in range(700)]
    project.submit(app, too_big + just_too_big + [{"name": "near", "memory": "28G"},
                                                  {"name": "small"}])
    host = fleet[0]
    assert [task.job for task in host.contact(cpu=1).tasks] == ["small"]
    task, = project.wait_until(lambda: host.contact(cpu=1).tasks)
    assert task.job == "near"


def test_a_submission_reads_few_of_many_hosts(project):
    app = project.add_app()
    host = SimHost(project.url, project.add_user())
    host.contact()
    host.close()
    project.sql(";".join(
        f"INSERT INTO host_profile SELECT host_id + {2**step}, account_id, RAND(), "
        "domain_name, platform, os_name, gpu_model, client_version, usable_cpus, usable_memory, "
        "usable_disk, request FROM host_profile" for step in range(14)))

    def rows_read():
        return sum(int(row[1]) for row in project.sql("SHOW GLOBAL STATUS LIKE 'Handler_read%'"))
    before = rows_read()
    project.submit(app, 1)
    assert rows_read() - before < 2**13
