"""The status and admin pages, the history, metrics and health, against what hosts really did."""

import contextlib
import os
import re
import signal
import subprocess
import time
import xml.etree.ElementTree as ET
from concurrent.futures import ThreadPoolExecutor

import pytest

from budgeting import Fleet, feeder, run
from plots import plots
from project import wait_until
from simhost import SimHost
from visitor import Visitor

pytest_plugins = ["nodes"]

ADMIN_PATHS = ("admin", "admin/batches", "admin/batches/spring", "admin/failures", "admin/share",
               "admin/gpus", "admin/metrics")
MONITOR = "127.0.0.9"


@pytest.fixture(scope="module")
def worked(make_shared_project):
    """Of fold's 20 jobs, 5 are done, 2 have failed and 3 are on a host. 4 of dock's are paused."""
    project = make_shared_project(settings={"web.monitors": "10.0.0.0/8 127.0.0.8/30"})
    project.add_app("fold", "--max-errors", 0)
    project.submit("fold", 20, "--batch", "spring", "--submitter", "lab1")
    host = SimHost(project.url, project.add_user(), cpus=16, name="private-host")
    tasks = host.contact(cpu=10).tasks
    for task in tasks[:5]:
        host.finish(task)
    for task in tasks[5:7]:
        host.finish(task, exit_status=7, stderr="x" * 9000 + "\nthe last words")
    host.contact()
    project.add_app("dock")
    project.submit("dock", 4, "--batch", "autumn", "--submitter", "lab2")
    project.tender("batch", "pause", "autumn")
    project.admin = Visitor(project).sign_up(admin=True)
    wait_until(lambda: "14 jobs ready 3 running 5 done 2 failed" in project.admin.get("admin").text)
    return project


def metrics(project):
    page = Visitor(project, MONITOR).get("metrics")
    assert page.status == 200 and page.headers["Content-Type"].startswith("text/plain; version=")
    return {name.removeprefix("tender_"): float(value) for name, value in
            (line.split(" ") for line in page.html.splitlines() if not line.startswith("#"))}


@contextlib.contextmanager
def stopped(project, part):
    pid = project.kill(part, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(pid, signal.SIGCONT)


def test_admin_pages_are_for_admins(worked):
    stranger, volunteer = Visitor(worked), Visitor(worked).sign_up()
    for path in (*ADMIN_PATHS, "admin/gpus/1"):
        assert stranger.get(path).path.startswith("sign-in")
        assert volunteer.get(path).status == 403
    assert [worked.admin.get(path).status for path in ADMIN_PATHS] == [200] * len(ADMIN_PATHS)
    for path in "admin/batches/none", "admin/gpus/1", "admin/gpus/99", "admin?app=99":
        assert worked.admin.get(path).status == 404


def test_status_is_public_and_names_nobody(worked):
    page = Visitor(worked).get("server_status.php")
    assert page.path == "status" and "The project is up." in page.text
    assert "10 tasks ready to send 3 tasks in progress 0 waiting to be checked 5 jobs" in page.text
    assert "fold 10 3 5 dock 0 0 0" in page.text
    assert not re.search("spring|lab1|private-host|example.org", page.html)


def test_status_as_statistics_sites_read_it(worked):
    def read():
        return ET.fromstring(Visitor(worked).get("server_status.php?xml=1").html)

    wait_until(lambda: read().findtext("*/hosts_with_credit") == "1")
    states = read().find("database_file_states")
    assert [states.findtext(tag) for tag in (
        "results_ready_to_send", "results_in_progress", "users_with_credit",
        "hosts_registered_in_past_24_hours")] == ["10", "3", "1", "1"]
    daily_credit = worked.number("SELECT SUM(credit_average) FROM account")
    assert float(states.findtext("current_floating_point_speed")) == pytest.approx(
        daily_credit / 200, rel=0.01)
    assert [[field.text for field in app] for app in states.find("tasks_by_app")] == [
        ["1", "fold", "10", "3"], ["2", "dock", "0", "0"]]
    assert {daemon.findtext("status") for daemon in read().find("daemon_status")} == {"running"}


def test_many_visits_to_the_status_page_share_a_count(worked):
    def connections():
        return int(worked.sql("SHOW GLOBAL STATUS LIKE 'Connections'")[0][1])

    before, start = connections(), time.monotonic()
    for _ in range(200):
        assert Visitor(worked).get("status").status == 200
    gauges, others = 4, 10
    assert connections() - before <= gauges * (time.monotonic() - start + 1) + others


def test_status_answers_before_hosts_are_counted(worked):
    with subprocess.Popen([*worked.client(), "--unbuffered", "-N"], cwd=worked.dir, text=True,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as blocker:
        print("LOCK TABLES host_credit WRITE; SELECT 1;", file=blocker.stdin, flush=True)
        blocker.stdout.readline()
        worked.kill("web", signal.SIGTERM, wait=True)
        page = Visitor(worked).get("status")
    assert page.status == 200 and "Volunteers These figures are still being counted" in page.text
    wait_until(lambda: "Computers 1 1" in Visitor(worked).get("status").text)


def test_batches_and_failures(worked):
    assert re.search(r"autumn dock lab2 0 paused 4 0 0 0 0\.0% .* spring fold lab1 0 active 20 3 "
                     r"5 2 35\.0%", worked.admin.get("admin/batches").text)
    for path in "admin", "admin/batches/autumn":
        wait_until(lambda: "batch autumn is paused" in worked.admin.get(path).text)
    for path in "admin/batches/spring", "admin/failures":
        page = worked.admin.get(path)
        assert "exit status 7 Failed jobs: 2. Failed tasks: 2." in page.text
        assert "x the last words" in page.text and "x" * 5000 not in page.text
        assert "is paused" not in page.text
        assert "x" * 9000 in worked.admin.get(page.links(r"tasks/\d+")[0]).text


def test_fair_share_by_resource(worked):
    wait_until(lambda: worked.json("share")["submitters"][1]["usage"] > 0)
    page = worked.admin.get("admin/share")
    assert "1 lab2 1 50.0% 0.0%" in page.text and "2 lab1 1 50.0% 100.0%" in page.text
    plot, = plots(page)
    assert plot["labels"] == ["lab1", "lab2"]
    assert {series["label"]: series["values"] for series in plot["series"]} == {
        "CPU": [100, 0], "Memory": [0, 0], "GPU": [0, 0], "Entitled": [50, 50]}


def test_metrics_count_what_the_host_did(worked):
    found = metrics(worked)
    expected = {
        **{f'jobs{{app="fold",state="{state}"}}': count for state, count in
           {"ready": 10, "running": 3, "done": 5, "failed": 2, "cancelled": 0}.items()},
        'jobs{app="dock",state="ready"}': 4, 'tasks{app="dock",state="unsent"}': 0,
        'tasks{app="fold",state="unsent"}': 10, 'tasks{app="fold",state="in_progress"}': 3,
        'jobs_done_total{app="fold"}': 5, 'task_failures_total{app="fold"}': 2,
        'lifecycle_backlog{app="fold"}': 0, 'up{part="database"}': 1, 'up{part="feeder"}': 1,
        'scheduler_requests_total{outcome="work"}': 1, "scheduler_tasks_sent_total": 10,
        'scheduler_requests_total{outcome="contact"}': 1, "scheduler_results_reported_total": 7}
    assert {name: found[name] for name in expected} == expected
    buckets = [value for name, value in found.items() if "_bucket" in name]
    assert buckets == sorted(buckets) and buckets[-1] == sum(
        value for name, value in found.items() if name.startswith("scheduler_requests_total"))


def test_metrics_are_for_monitors_and_admins(worked):
    outsider = Visitor(worked, "127.0.0.12")
    assert outsider.get("metrics").status == Visitor(worked).sign_up().get("metrics").status == 403
    assert outsider.request("metrics", headers={"X-Forwarded-For": MONITOR}).status == 403
    assert "tender_jobs" in worked.admin.get("admin/metrics").html
    worked.set("web.monitors", "")
    assert Visitor(worked, MONITOR).get("metrics").status == 403
    worked.set("web.monitors", MONITOR)
    assert metrics(worked)


def test_history_gives_rates_and_stays_within_its_rings(worked):
    now = int(time.time())
    worked.sql("DELETE FROM history; REPLACE INTO history VALUES " + ",".join(
        f"(900, {(now - age) // 900 % 192}, {app}, {now - age}, {ready}, 1, {done}, {failed}, 0)"
        for age, ready, done, failed in
        ((192 * 900 + 1800, 99, 0, 0), (9000, 30, 0, 4), (7200, 20, 1, 0), (3600, 10, 2, 1))
        for app in (1, 2)))
    ready, _, rates, _ = plots(worked.admin.get("admin?range=days"))
    assert ready["times"][:3] == [now - 9000, now - 7200, now - 3600]
    assert ready["series"][0]["values"][:4] == [60, 40, 20, 14]
    assert [series["values"][:3] for series in rates["series"]] == [[None, 4, 2], [None, 0, 2]]
    ready, *_ = plots(worked.admin.get("admin?range=days&app=2"))
    assert ready["series"][0]["values"][2:4] == [10, 4]

    # A sample takes the place of the one from a whole turn of its ring before.
    worked.sql("REPLACE INTO history VALUES " + ",".join(
        f"({step}, {slot}, {app}, 1, 0, 0, 0, 0, 0)"
        for step in (60, 900, 14400, 172800) for slot in range(192) for app in (1, 2)))
    worked.kill("web", signal.SIGTERM, wait=True)
    assert wait_until(lambda: worked.sql(
        "SELECT DISTINCT step_seconds, ready, running, done, failed FROM history WHERE time > 1 "
        "AND app_id = 1 ORDER BY 1")) == [
            [step, "10", "3", "5", "2"] for step in ("60", "900", "14400", "172800")]
    assert worked.number("SELECT COUNT(*) FROM history") == 4 * 192 * 2


def test_the_backlog_shows_while_the_life_cycle_stands_still(worked):
    worked.add_app("late", platforms=["windows_x86_64"])
    worked.submit("late", 2)
    host = SimHost(worked.url, worked.add_user(), platforms=("windows_x86_64",))
    host.contact(cpu=2)
    host.finish_all()
    with stopped(worked, "lifecycle"):
        host.contact()
        worked.sql(f"UPDATE result SET end_time = end_time - 500 WHERE host_id = {host.host_id}")
        wait_until(lambda: metrics(worked).get('lifecycle_lag_seconds{app="late"}', 0) >= 500)
        assert metrics(worked)['lifecycle_backlog{app="late"}'] == 2
    wait_until(lambda: metrics(worked)['jobs_done_total{app="late"}'] == 2)


def test_gained_gpu_time_is_a_little_below_what_the_tasks_saved(worked):
    fleet = Fleet(worked, jobs=100)
    gaining, indifferent, overridden = fleet.host(), fleet.host(), fleet.host()
    saved = sum(150 for ncpus in run(gaining, feeder(0.6, starved=1.25), 40) if ncpus >= 1) / 3600
    run(indifferent, feeder(0.1), 30)
    overridden.app_config[fleet.app] = 1.5
    run(overridden, feeder(0.6, starved=1.25), 10)
    ran = worked.number("SELECT SUM(elapsed_seconds) / 3600 FROM result WHERE host_id IN "
                        f"({gaining.host_id}, {indifferent.host_id}, {overridden.host_id})")

    text = wait_until(lambda: f"{round(ran, 1):g} GPU hours run" in (
        text := worked.admin.get("admin/gpus").text) and text)
    assert 0.85 * saved < float(re.search(r"(\S+) GPU hours gained", text)[1]) <= round(saved, 1)
    version = worked.admin.get(worked.admin.get("admin/gpus").links(r"admin/gpus/\d+")[0])
    assert len(version.links(r"hosts/\d+")) == 3
    without, with_cores = (dict(zip(plots(version)[0]["labels"], series["values"]))
                           for series in plots(version)[0]["series"])
    assert without[0.1] == 1 and with_cores[0.6] + without[0.6] == 2 and with_cores[0.6] >= 1

    worked.sql("UPDATE result SET end_time = end_time - 90000")
    wait_until(lambda: " 0 GPU hours run 0 GPU hours gained" in worked.admin.get("admin/gpus").text)


def test_work_is_counted_again_only_once_it_has_moved(make_project):
    project = make_project(settings={"web.monitors": MONITOR})
    project.submit(project.add_app("many"), 2000)
    host = SimHost(project.url, project.add_user())

    def next_reading():
        last = metrics(project)["counted_timestamp_seconds"]
        wait_until(lambda: metrics(project)["counted_timestamp_seconds"] > last)
        return int(project.sql("SHOW GLOBAL STATUS LIKE 'Handler_read_next'")[0][1])

    def shows(metric, state, count):
        wait_until(lambda: metrics(project).get(f'{metric}{{app="many",state="{state}"}}') == count,
                   timeout=20)

    shows("tasks", "unsent", 2000)
    before = next_reading()
    assert next_reading() - before < 1000
    host.contact(cpu=2)
    shows("tasks", "in_progress", 2)
    host.finish_all()
    host.contact()
    shows("jobs", "done", 2)


def health(project):
    page = Visitor(project).request("health")
    return page.status, page.html


def test_health_names_a_part_that_has_died_or_hangs(worked):
    assert health(worked) == (200, "ok\n")
    with stopped(worked, "supervisor"):
        worked.kill("feeder")
        wait_until(lambda: health(worked) == (503, "failing: feeder\n"))
        assert "feeder: down" in Visitor(worked).get("status").text
    wait_until(lambda: health(worked)[0] == 200)
    with stopped(worked, "scheduler"):
        wait_until(lambda: health(worked) == (503, "failing: scheduler\n"))
    wait_until(lambda: health(worked)[0] == 200)


@pytest.mark.slow
def test_health_bears_with_a_slow_pass_but_not_with_a_hung_one(worked):
    wait_until(lambda: health(worked)[0] == 200)
    with stopped(worked, "feeder"), stopped(worked, "lifecycle"):
        since = time.monotonic()
        wait_until(lambda: health(worked)[0] == 503)
        assert time.monotonic() - since > 5
        wait_until(lambda: health(worked) == (503, "failing: feeder lifecycle\n"))
    wait_until(lambda: health(worked)[0] == 200)


def test_health_and_metrics_answer_while_pages_hang_on_a_frozen_database(worked):
    with ThreadPoolExecutor(12) as pool, stopped(worked, "mariadb"):
        pages = [pool.submit(Visitor(worked).request, "status") for _ in range(12)]
        wait_until(lambda: health(worked) == (503, "failing: database\n"))
        assert metrics(worked)['up{part="database"}'] == 0
        assert sum(not page.done() for page in pages) == 8
    wait_until(lambda: health(worked)[0] == 200)


@pytest.mark.slow
def test_two_nodes_keep_one_history(nodes):
    first = nodes[0]
    first.submit(first.add_app(), 7)
    for node in nodes:
        first.sql("UPDATE history SET ready = -1")
        node.kill("web", signal.SIGTERM, wait=True)
        wait_until(lambda: first.sql("SELECT 1 FROM history WHERE ready = 7"))
    assert first.sql("SELECT DISTINCT SUM(ready) FROM history WHERE ready > 0 "
                     "GROUP BY step_seconds, time") == [["7"]]
