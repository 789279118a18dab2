"""`tender status`, `batch`, `job`, `share` and `trickle`, with simulated hosts at work."""

import subprocess

import pytest

from simhost import GB, SimHost

ONE_OUTPUT = """<output_template>
<file_info><name><OUTFILE_0/></name><max_nbytes>1e6</max_nbytes><url><UPLOAD_URL/></url></file_info>
<result><file_ref><file_name><OUTFILE_0/></file_name><open_name>out</open_name></file_ref></result>
</output_template>
"""


@pytest.fixture(scope="module")
def project(shared_project):
    return shared_project


@pytest.fixture(scope="module")
def app(project):
    return project.add_app("writer", "--output-template", project.write("out.xml", ONE_OUTPUT),
                           "--max-errors", "0")


@pytest.fixture
def host(project):
    """A host that is sent only this test's jobs."""
    for batch in project.json("batch", "list"):
        if batch["state"] in ("active", "paused"):
            project.tender("batch", "cancel", batch["name"])
    return SimHost(project.url, project.add_user(), cpus=8, memory=256.0 * GB)


def await_batch(project, name, **counts):
    def reached():
        batch = project.json("batch", "show", name)
        return counts.items() <= batch.items() and batch

    return project.wait_until(reached, what=f"{name} to have {counts}")


def work(host, tasks, **how):
    taken = host.contact(cpu=tasks).tasks
    assert len(taken) == tasks
    host.finish_all(**how)
    host.contact()
    return [task.job for task in taken]


def test_status_follows_jobs(project, app, host):
    before = project.jobs()
    project.submit(app, 5, "--batch", "counted")
    assert project.json("batch", "show", "counted")["seconds_left"] is None
    work(host, 1)
    await_batch(project, "counted", done=1)
    host.contact(cpu=1)
    assert {key: count - before[key] for key, count in project.jobs().items()} == {
        "total": 5, "ready": 3, "running": 1, "done": 1, "failed": 0, "cancelled": 0}
    batch = project.json("batch", "show", "counted")
    assert (batch["running"], batch["progress"]) == (1, 0.2) and batch["seconds_left"] > 0
    status = project.json("status")
    assert status["up"] and status["hosts"] == project.number("SELECT COUNT(*) FROM host")
    assert "3 ready, 1 running" in project.tender("status").stdout
    assert "20.0%" in project.tender("batch").stdout


def test_priority_and_pause(project, app, host):
    low = project.submit(app, 3, "--batch", "low")
    high = project.submit(app, 3, "--batch", "high", "--priority", "5")

    def next_job():
        return host.contact(cpu=1).tasks[0].job

    assert next_job() in high
    project.tender("batch", "priority", "low", "9")
    assert next_job() in low
    project.tender("batch", "pause", "low")
    assert next_job() in high
    project.tender("batch", "pause", "high")
    assert not host.contact(cpu=1).tasks
    assert "batch low is paused" in project.tender("status").stdout
    project.tender("batch", "resume", "low")
    assert next_job() in low
    assert "there is no batch" in project.refused("batch", "pause", "absent")


def test_cancel_aborts_tasks_on_hosts(project, app, host):
    project.submit(app, 6, "--batch", "doomed")
    tasks = host.contact(cpu=2).tasks
    for task in tasks:
        task.started = True
    assert project.json("batch", "cancel", "doomed")["jobs"] == 6
    reply = host.contact(cpu=2)
    assert sorted(reply.aborts) == sorted(task.name for task in tasks) and not reply.tasks
    await_batch(project, "doomed", state="cancelled", cancelled=6, running=0, ready=0)
    assert "was cancelled" in project.refused("batch", "resume", "doomed")


def test_failures_are_grouped_shown_and_retried(project, app, host):
    project.submit(app, 4, "--batch", "flaky")
    work(host, 1)
    await_batch(project, "flaky", done=1)
    crashed = work(host, 2, exit_status=7, stderr="caf\u00e9 \x1b[2J")
    starved = work(host, 1, exit_status=198)
    groups = await_batch(project, "flaky", failed=3, state="finished")["failures"]
    assert [(group["exit_status"], group["jobs"]) for group in groups] == [(7, 2), (198, 1)]
    assert groups[0]["example_job"] in crashed and groups[1]["example_job"] in starved
    assert "exit status 198" in project.tender("batch", "show", "flaky").stdout

    shown = project.tender("job", crashed[0]).stdout
    assert "caf\u00e9 ?[2J" in shown and "exit status 7" in shown
    assert "caf&#195;&#169; \x1b[2J" in project.tender("job", crashed[0], "--raw").stdout

    assert project.json("batch", "retry", "flaky")["jobs"] == 3
    assert project.json("job", crashed[0])["copies"][1]["state"] == "queued"
    work(host, 3)
    await_batch(project, "flaky", done=4, failed=0)
    job = project.json("job", crashed[0])
    assert job["state"] == "done"
    assert [(copy["state"], copy["verdict"], copy["host"], copy["avg_ncpus"])
            for copy in job["copies"]] \
        == [("error", "error", host.host_id, 1), ("success", "canonical", host.host_id, 1)]


def test_fetch_is_repeatable_and_removes_only_what_is_safe(project, app, host):
    folder, results = project.scratch / "fetched", project.dir / "results"

    def verified():
        return sorted(subprocess.run(["sha256sum", "-c", "SHA256SUMS"], cwd=folder, check=True,
                                     capture_output=True, text=True).stdout.splitlines())

    def fetch(*options):
        outcome = project.json("batch", "fetch", "harvest", folder, *options)
        return outcome["copied"], outcome["unchanged"], outcome["removed"]

    jobs = project.submit(app, 3, "--batch", "harvest")
    first, second = work(host, 2)
    await_batch(project, "harvest", done=2)
    assert fetch() == (2, 0, 0) and fetch() == (0, 2, 0)
    assert "outside" in project.refused("batch", "fetch", "harvest", results, "--remove")

    (folder / first / "out").write_text(first.upper() + "\n")
    assert fetch("--remove") == (1, 1, 2)
    assert not (results / first).exists() and not (results / second).exists()

    last, = work(host, 1)
    await_batch(project, "harvest", done=3)
    foreign = project.write(f"fetched/{last}/out", "somebody's own file")
    assert "other contents" in project.refused("batch", "fetch", "harvest", folder, "--remove")
    foreign.unlink()
    assert fetch() == (1, 0, 0)
    assert verified() == [f"{job}/out: OK" for job in jobs]
    assert [(folder / job / "out").read_text() for job in jobs] == [job + "\n" for job in jobs]
    project.tender("audit")


def test_share_shows_usage_and_wasted_memory(project, app, host):
    project.tender("share", "set", "idle", "4")
    shares = [each["share"] for each in project.json("share")["submitters"]]
    project.submit(app, 2, "--submitter", "greedy", "--batch", "bloated", "--memory", "64G")
    work(host, 2, elapsed=1e6, peak_memory=1.0 * GB)

    def charged():
        share = project.json("share")
        return share["submitters"][-1]["usage"] > 2e6 and share

    share = project.wait_until(charged)
    first, last = share["submitters"][0], share["submitters"][-1]
    assert (first["submitter"], first["rank"], first["usage"]) == ("idle", 1, 0)
    assert last["submitter"] == "greedy" and last["memory"] > 0 and last["gpu"] == 0
    assert last["share"] == pytest.approx(sum(shares) / len(shares))
    assert [(each["batch"], each["asked_bytes"], each["peak_bytes"])
            for each in share["excess_memory"]] == [("bloated", 64 * GB, GB)]
    assert "bloated" in project.tender("share").stdout
    assert "above 0" in project.refused("share", "set", "idle", "0")


def test_trickles_go_both_ways(project, app, host):
    job, = project.submit(app, 1)
    assert "no host holds" in project.refused("trickle", "send", job, "early")
    task, = host.contact(cpu=1).tasks
    host.trickle(task, "half way \x1b[2J")
    host.contact()
    message, = project.json("trickle", "list", job)
    assert (message["task"], message["host"]) == (task.name, host.host_id)
    assert "half way ?[2J" in project.tender("trickle", "list").stdout
    assert project.json("trickle", "list", "--after", message["id"]) == []

    assert "cannot hold" in project.refused("trickle", "send", job, "a</trickle_down>b")
    for text in ("one", "two"):
        project.tender("trickle", "send", job, f"<say>{text}</say>")
    reply = host.contact()
    assert reply.texts("trickle_down/say") == ["one", "two"]
    assert len(set(reply.texts("trickle_down/time"))) == 2
    assert not host.contact().has("trickle_down")
