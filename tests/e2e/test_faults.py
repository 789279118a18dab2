"""The short form of `make torture`, a proof that its checks can fail, and overload."""

import os
import re
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from living import Study
from project import ROOT
from simhost import size_query_body, upload_answer, upload_body

sys.path.append(str(ROOT / "tests" / "torture"))
import checks  # noqa: E402
import torture  # noqa: E402
from rig import Rig  # noqa: E402


def plant_faults(rig):
    """Plants one for each check, and yields the check that must now fail."""
    project, job = rig.project, min(rig.jobs)
    rig.ledger.machines[f"{job}_0"].update(["one", "another"])
    yield checks.no_task_goes_to_two_hosts
    (project.dir / "results" / job / "out").write_text("something else")
    yield checks.no_upload_is_lost
    project.sql("UPDATE account SET credit = credit + 2 WHERE id = 1")
    yield checks.every_job_ends_once
    project.sql("UPDATE batch SET failed = 1")
    yield checks.the_audit_passes


@pytest.mark.slow
def test_every_kind_of_fault_loses_nothing(tmp_path):
    with Rig(tmp_path, seed=1) as rig:
        for name in torture.plan(1, len(torture.FAULTS)):
            # A busy machine can delay one recovery, but a fault of the product delays them all.
            assert any(torture.inflict(rig, name) <= torture.FLOW_SECONDS for _ in range(4)), name
        rig.finish()
        assert checks.violations(rig) == {}
        assert len(rig.ledger.acknowledged) > len(rig.jobs) > 300

        for check in plant_faults(rig):
            assert list(check(rig)), check.__name__
        volunteer = rig.volunteers[0]
        rig.submit("single", 1, "urgent")
        rig.wait(lambda: volunteer.contact(volunteer.host) and volunteer.host.running, "a task")
        volunteer.work(volunteer.host)
        (rig.switches / "tender-scheduler.fake-commit").touch()
        assert volunteer.contact(volunteer.host, wanted=0)
        assert list(checks.no_result_is_lost(rig))


def peak_bytes(pid):
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1])


@pytest.mark.slow
def test_overload_is_shed_within_bounded_memory(make_project):
    size, senders = 4 << 20, 40
    project = make_project(settings={"scheduler.max_request": "5M", "scheduler.threads": 16})
    study = Study(project)
    study.submit()
    host = study.host()
    task, = study.take(host)
    host.finish(task, stderr="x" * size)
    body, before = host.request(), peak_bytes(project.pid("scheduler"))
    os.kill(project.pid("mariadb"), signal.SIGSTOP)
    with ThreadPoolExecutor(senders) as pool:
        try:
            posts = [pool.submit(host.clone().post, body) for _ in range(senders)]
            project.wait_until(lambda: sum(post.done() for post in posts) >= senders - 3)
            shed = [post.result() for post in posts if post.done()]
            grown = peak_bytes(project.pid("scheduler")) - before
        finally:
            os.kill(project.pid("mariadb"), signal.SIGCONT)
    assert all(reply.project_down and not reply.acks for reply in shed)
    assert any("overloaded" in reply.message for reply in shed)
    delays = {reply.request_delay for reply in shed}
    assert len(delays) > 1 and all(0 < delay < 60 for delay in delays)
    assert grown < 8 * size
    project.wait_until(lambda: host.contact().acks == [task.name])


def test_a_task_that_is_sent_again_starts_its_upload_afresh(project):
    study = Study(project)
    job, = study.submit()
    host = study.host()
    task, = study.take(host)
    file, = task.outputs

    def post(body):
        return upload_answer(host.http.request(project.upload_url, body))
    assert post(upload_body(file.info, b"1" * 50_000)[:-10_000]).status == 1
    assert post(size_query_body(file.name)).file_size == 40_000
    host.tasks.clear()
    study.run(host, outputs=b"2" * 20_000)
    assert study.results(job) == {"out": b"2" * 20_000}
