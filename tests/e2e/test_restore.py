"""Hosts carry on with a restored project, whatever they did between the backup and the loss."""

import re
import threading
import time

import pytest

from living import DONE, OPEN, Study
from realclient import RealClient, add_real_app, job_input, submit_real_jobs
from visitor import Visitor

pytest_plugins = ["restoring"]


def test_what_happened_after_the_backup(project, restore, tmp_path):
    study = Study(project, "--max-errors", "0")
    reported, uploaded, running, idle = (study.host() for _ in range(4))
    admin = Visitor(project).sign_up(admin=True)
    study.submit([{"name": name} for name in ("reported", "uploaded", "running", "queued")])
    for host in reported, uploaded, running:
        study.take(host)
    idle.contact()
    backup_time = project.json("backup", tmp_path / "backup")["time"]

    study.report(reported, *reported.running)
    uploaded.finish_all()
    study.submit([{"name": "late", "args": "old"}])
    assert [task.name for task in study.take(idle, 2)] == ["queued_0", "late_0"]
    idle.trickle(idle.tasks["late_0"], "lost")
    idle.contact()
    last_read_id = project.number("SELECT MAX(id) FROM trickle_up")
    idle.finish(idle.tasks["queued_0"], outputs="old")
    newcomer = study.host(idle.authenticator, name="newcomer")
    newcomer.contact()
    lost_host_id = newcomer.host_id
    lost_account_id = project.number("SELECT MAX(id) + 1 FROM account")
    project.down()
    project.wait_until(lambda: time.time() > backup_time + 1.1)  # times are whole seconds
    study.project = copy = restore(project, tmp_path / "backup").up()
    assert not admin.signed_in
    admin.sign_in(admin.email)

    # Tasks that were issued since have no record: they are stopped, and their results dropped.
    study.submit([{"name": "late", "args": "new"}])
    stale = idle.clone()
    reply = idle.contact(cpu=2)
    assert reply.acks == ["queued_0"] and reply.aborts == ["late_0"] and not reply.has("hostid")
    queued, late = reply.tasks
    assert re.fullmatch(r"queued_0-[0-9a-f]{8}", queued.name) and queued.job == "queued"
    assert late.args == "new" and late.job != "late"  # or a client would keep the old job's args
    stale.rpc_seqno = idle.rpc_seqno
    stale.tasks.update({queued.name: queued, late.name: late})
    stale.contact()
    assert study.job("queued") == (OPEN, ".")
    copy.tender("trickle", "send", "queued", "hello")
    idle.trickle(queued, "news")
    assert queued.name in idle.contact().xml.findtext("trickle_down/result_name")
    assert "news" in copy.tender("trickle", "list", "--after", last_read_id).stdout
    assert queued.name in admin.get(f"tasks?host={idle.host_id}").text
    study.report(idle, queued, late, outputs="new")
    assert queued.name in admin.get(f"tasks/ended?host={idle.host_id}").text
    assert study.results("queued") == study.results("late") == {"out": b"new"}

    # Tasks in the backup go on. A result that only the original has costs its host nothing.
    study.report(running, *running.running)
    assert "running_0 " in admin.get(f"tasks/ended?host={running.host_id}").text
    assert [task.name for task in study.run(reported)] == ["reported_0"]
    study.report(uploaded)
    study.await_job("uploaded", OPEN, "Lp")
    study.run(uploaded)
    assert copy.jobs()["done"] == copy.jobs()["total"] == 5

    # No id is given out again.
    other = study.host(idle.authenticator, name="other")
    other.contact()
    newcomer.contact()
    assert len({lost_host_id, other.host_id, newcomer.host_id}) == 3
    assert not copy.sql(f"SELECT 1 FROM host WHERE id = {lost_host_id}")
    copy.add_user("new@example.org")
    assert copy.number("SELECT MAX(id) FROM account") > lost_account_id + 1000
    copy.tender("audit")


@pytest.mark.slow
def test_each_restore_has_names_and_ids_of_its_own(project, restore, tmp_path):
    study = Study(project)
    key = study.host().authenticator
    study.submit([{"name": "j"}])
    project.tender("backup", tmp_path / "first")
    names, host_ids = set(), set()
    for source in None, "first", "first", "of-restored":
        if source:
            study.project = restore(project, tmp_path / source).up()
        if source and not (tmp_path / "of-restored").exists():
            study.project.tender("backup", tmp_path / "of-restored")
        host = study.host(key)
        names.add(study.take(host)[0].name)
        host_ids.add(host.host_id)
        study.project.down()
    assert len(names) == len(host_ids) == 4 and "j_0" in names


class Worker(threading.Thread):
    """A host that works without pause, and tries again whatever fails."""

    def __init__(self, host, stop):
        super().__init__()
        self.host, self.stop = host, stop
        self.names, self.fault = [], None

    def work(self):
        # So that it always holds tasks of each kind: waiting, uploaded and being reported.
        for task in self.host.running[:3]:
            try:
                self.host.finish(task, outputs=self.host.download(task)["in"].upper())
            except OSError as error:
                if "HTTP 404" not in str(error):
                    raise
                self.host.abort(task)  # as after a failed download
        reply = self.host.contact(cpu=max(0, 6 - len(self.host.running)))
        self.names += [task.name for task in reply.tasks]
        return self.host.running

    def run(self):
        while not self.stop.is_set():
            try:
                busy = self.work()
            except (OSError, AssertionError) as fault:
                busy, self.fault = False, fault
            self.stop.wait(0.02 if busy else 0.1)


@pytest.mark.slow
def test_round_trip_under_load(project, restore, tmp_path):
    studies = [Study(project, "--quorum", quorum, "--validator", "bitwise", "--max-errors", "0",
                     inputs=True) for quorum in "12"]
    stop = threading.Event()
    workers = [Worker(study.host(), stop) for study in studies for _ in range(3)]
    jobs = []
    for study, count in zip(studies, (600, 300)):
        names = [f"{study.name}-{i}" for i in range(count)]
        jobs += study.submit([{"name": name, "inputs": [project.write(name, name * 50)]}
                              for name in names])
    for worker in workers:
        worker.start()
    try:
        project.wait_until(lambda: project.jobs()["done"] > 100)
        project.tender("backup", tmp_path / "backup")
        done = project.jobs()["done"]
        project.wait_until(lambda: project.jobs()["done"] > done + 50)
        project.down()
        copy = restore(project, tmp_path / "backup")
        copy.tender("audit")
        assert 100 < copy.jobs()["done"] <= done < len(jobs) - 50
        copy.up()
        copy.wait_until(lambda: copy.jobs()["done"] == len(jobs), timeout=120,
                        what=f"all jobs; {[worker.fault for worker in workers]}")
    finally:
        stop.set()
        for worker in workers:
            worker.join()

    copy.tender("audit")
    for job in jobs:
        assert (copy.dir / "results" / job / "out").read_text() == job.upper() * 50
    assert not copy.sql("SELECT name, marks FROM job WHERE INSTR(marks, 'M') OR INSTR(marks, 'I')")
    assert copy.number("SELECT SUM(credit) FROM account") == pytest.approx(2 * 1200)
    holders = [name for worker in workers for name in set(worker.names)]
    assert len(holders) == len(set(holders))
    assert copy.number("SELECT COUNT(*) FROM host") == len(workers)


@pytest.mark.slow
def test_a_real_client_carries_on(project, restore, tmp_path):
    app = add_real_app(project, "sim")
    kept, = submit_real_jobs(project, app, 1, "--seconds 1 --load 0.1")

    def held(name):
        return [task for task in client.tasks() if task["name"] == name]

    with RealClient(project, cpus=2, gpus=0) as client:
        project.wait_until(lambda: client.command("--set_run_mode", "never") or held(f"{kept}_0"),
                           timeout=90)
        project.tender("backup", tmp_path / "backup")
        project.submit(app, [{"name": "late", "args": "--seconds 9999 --load 0.1",
                              "inputs": [project.write("old.in", "old")]}],
                       "--fpops", "1e10", "--memory", "64M")
        client.command("--set_run_mode", "always")
        project.wait_until(lambda: client.update() or held("late_0"), timeout=90)
        project.down()
        copy = restore(project, tmp_path / "backup")
        copy.submit(app, [{"name": "late", "args": "--seconds 1 --load 0.1",
                           "inputs": [project.write("new.in", job_input("late"))]}],
                    "--fpops", "1e10", "--memory", "64M")
        copy.up()

        def all_done():
            client.command("--network_available")  # an upload that failed would wait for minutes
            client.update()
            return copy.jobs()["done"] == 2
        copy.wait_until(all_done, timeout=120)
        assert not held("late_0")

    for job in kept, "late":
        assert (copy.dir / "results" / job / "out").read_text() == job_input(job).upper()
    assert copy.sql("SELECT DISTINCT state FROM job") == [[str(DONE)]]
    assert copy.number("SELECT COUNT(*) FROM host") == 1
    copy.tender("audit")
