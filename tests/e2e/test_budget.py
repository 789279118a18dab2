"""The CPU budget of GPU versions, through the real scheduler."""

import random
import re
import runpy

import pytest

from budgeting import START, Fleet, feeder, fill, in_force, run
from project import ROOT
from realclient import OUTPUT_TEMPLATE, RealClient, add_real_app, submit_real_jobs
from simhost import Gpu


def explained(fleet, host):
    versions = fleet.project.json("explain", host.host_id)["resources"][0]["versions"]
    return next(each["budget"] for each in versions if each["usable"])


def next_value(host):
    fill(host, len(host.running) + 1)
    return in_force(host, host.running[-1])


@pytest.fixture
def fleet(shared_project):
    return Fleet(shared_project)


@pytest.mark.parametrize("load, sent", [(0.05, 0.05), (0.6, 0.6), (2.4, 2.4), (0.97, 1), (1.03, 1)])
def test_a_few_tasks_set_the_value_whatever_the_benchmarks_say(fleet, load, sent):
    for flops, model in ((1e8, "a"), (1e11, "b")):
        values = run(fleet.host(flops=flops, gpus=[Gpu(model=model)]), feeder(load), 20)
        assert values[0] == START and values[3:6] == [sent] * 3 and values[-8:] == [sent] * 8


def test_a_core_is_reserved_only_where_it_pays_and_the_volunteer_is_told(fleet):
    gaining, indifferent, messages = fleet.host(), fleet.host(), []
    assert run(gaining, feeder(0.6, starved=1.25), 30, messages=messages)[-10:] == [1] * 10
    assert len(messages) == 2
    assert re.search(r"use 0\.60 CPUs.*1\.00 CPUs.*1 core.*GPU 2[45]% faster", messages[-1])

    values = run(indifferent, feeder(0.6, starved=1.02), 60)
    assert values[0] == 1 and values[-10:] == [0.6] * 10
    assert (fleet.row(gaining)["reserve"], fleet.row(indifferent)["reserve"]) == (1, 0)
    assert fleet.row(gaining)["gain"] == pytest.approx(0.25, abs=0.01)


def test_threads_get_their_cores_though_one_is_worse_than_none(fleet):
    def threads(cores):
        return {0: 1240, 1: 1570, 2: 1060}.get(cores, 600), 1410
    assert run(fleet.host(), threads, 25)[-8:] == [3] * 8


def test_more_cores_are_tried_for_as_long_as_they_help_a_light_feeder(fleet):
    def crowded(cores):
        return {0: 900, 1: 750}.get(cores, 600), 100
    assert run(fleet.host(), crowded, 30)[-5:] == [2] * 5


def test_run_time_is_compared_for_each_unit_of_work(shared_project):
    fleet, sizes = Fleet(shared_project, jobs=1), random.Random(1)
    host = fleet.host()
    for _ in range(25):
        task, = host.contact(gpu=1).tasks
        host.finish(task, elapsed=task.fpops / 1e10, cpu=0.3 * task.fpops / 1e10)
        # Were sizes ignored, the small jobs would speak for a reserve and the large ones against.
        shared_project.submit(fleet.app, 1, "--fpops", sizes.choice(["1e12", "1e13", "5e13"]))
    assert fleet.row(host)["gain"] == pytest.approx(0, abs=0.01)
    assert fleet.row(host)["state"] == "settled"


@pytest.mark.parametrize("style, times", [
    ("block", feeder(0.3)), ("spin", feeder(1, starved=1.5, starved_load=0.5)),
    ("yield", feeder(1, starved=1.5, starved_load=0.02))])
def test_waiting_styles_are_told_apart(fleet, style, times):
    values = run(fleet.host(), times, 16)
    version, = fleet.report()["versions"]
    assert (version["waiting"], version["load"]) == (style, values[-1])
    assert values[-1] == (0.3 if style == "block" else 1)
    assert ("keeps a core busy" in fleet.project.tender("budget", fleet.app).stdout) == \
        (style != "block")


@pytest.mark.parametrize("client", ["7.20.5", "8.2.4", "8.2.9"])
def test_a_deep_queue_credits_samples_to_the_value_they_ran_under(fleet, client):
    host = fleet.host(client=client)
    if client == "8.2.9":  # a queued task takes the version's new value
        def times(_):
            return feeder(0.5, starved=1.5)(int(host.running[0].version.avg_ncpus))
    else:
        times = feeder(0.5, starved=1.5)
    run(host, times, 50, depth=8)
    assert next_value(host) == 1
    assert fleet.row(host)["gain"] == pytest.approx(0.5, abs=0.01)
    assert fleet.row(host)["in_force"] == 1
    assert (host.running[-1].workunit.find("avg_ncpus") is not None) == (client == "8.2.4")


def test_a_trial_ends_without_a_request_for_work(fleet):
    host = fleet.host()
    run(host, feeder(0.3), 2)
    reply = host.contact(gpu_seconds=4000)
    version = reply.tasks[0].version
    assert len(reply.tasks) > 1 and version.avg_ncpus == 1
    assert 600 <= reply.next_rpc_delay <= 1200
    host.finish(reply.tasks[0], elapsed=600, cpu=180)
    assert not host.contact().tasks and version.avg_ncpus == 0.3


def test_several_gpus_share_whole_cores(fleet):
    host = fleet.host(cpus=8, gpus=[Gpu(count=3)])
    run(host, feeder(0.1, starved=1.3), 90, depth=3)
    assert 1 <= 3 * next_value(host) < 1.01


@pytest.mark.parametrize("client, room", [("7.20.5", 3), ("8.2.14", 2)])
def test_no_value_leaves_a_gpu_idle(shared_project, client, room):
    fleet = Fleet(shared_project, more="<avg_ncpus>2</avg_ncpus>", gpus=("nvidia", "intel"))
    host = fleet.host(client=client, cpus=8, prefs={"max_ncpus_pct": 25.0},
                      gpus=[Gpu(count=3), Gpu("intel_gpu")])
    tasks = host.contact(gpu={"NVIDIA": 3, "intel_gpu": 1}).tasks
    assert len(tasks) == 4 and room - 0.5 < sum(task.avg_ncpus for task in tasks) <= room


@pytest.mark.parametrize("client", ["7.20.5", "8.2.4", "8.2.10"])
def test_an_override_is_learnt_from_and_left_alone(fleet, client):
    host, messages = fleet.host(client=client, app_config={fleet.app: 2.0}), []
    assert run(host, feeder(0.4), 12, messages=messages) == [2.0] * 12
    row = fleet.row(host)
    assert (row["state"], row["load"], row["in_force"]) == ("app_config.xml", 0.4, 2)
    assert len(messages) == 1 and "app_config.xml" in messages[0]
    assert "app_config.xml overrides it with 2.00" in explained(fleet, host)
    if client != "8.2.4":
        host.app_config.clear()
        assert run(host, feeder(0.4), 20)[-5:] == [0.4] * 5
        assert fleet.row(host)["state"] == "settled"


@pytest.mark.parametrize("client", ["7.20.5", "8.2.4"])
def test_an_override_that_equals_the_starting_value_is_noticed(fleet, client):
    host = fleet.host(client=client, app_config={fleet.app: START})
    assert run(host, feeder(0.4), 6) == [START] * 6
    assert fleet.row(host)["state"] == "app_config.xml"


def test_explain_goes_by_the_value_that_the_host_holds_now(fleet):
    host = fleet.host()
    host.contact(gpu=1)
    host.cpus += 1  # has its description stored, with the starting value
    run(host, feeder(0.4), 20)
    text = explained(fleet, host)
    assert "0.40 (settled)" in text and "app_config" not in text


def test_no_gain_is_shown_for_the_difference_between_two_jobs(fleet):
    host, seconds = fleet.host(), iter([600, 610, 900])
    assert run(host, lambda _: (next(seconds), 180), 3)[-1] == 1
    assert fleet.row(host)["gain"] is None


def test_a_lost_reply_is_not_taken_for_an_override(fleet):
    host = fleet.host()
    task, = host.contact(gpu=1).tasks
    host.finish(task, elapsed=600, cpu=300)
    host.contact(gpu=1, drop_reply=True)
    reply = host.contact(gpu=1)
    assert "app_config" not in reply.message and reply.tasks[0].avg_ncpus == 0.5
    host.contact()
    assert fleet.row(host)["state"] == "learning"


def test_new_hosts_start_from_similar_ones_and_one_account_cannot_move_them(fleet):
    liar = fleet.project.add_user()
    for _ in range(5):
        run(fleet.host(liar, cpus=16), feeder(7.5), 2)
    assert next_value(fleet.host(cpus=16)) == 1
    for load in (0.55, 0.6):
        run(fleet.host(), feeder(load), 5)
    assert next_value(fleet.host(cpus=16, os_name="Linux Ubuntu")) == 0.6
    assert next_value(fleet.host(gpus=[Gpu(model="another")])) == START
    assert next_value(fleet.host(os_name="Darwin")) == START


def test_a_new_version_starts_from_the_one_before_and_relearns(fleet):
    host = fleet.host()
    run(host, feeder(0.6, starved=1.3), 20)
    fleet.project.add_version(fleet.app, fleet.platforms[0], "1.01")
    assert next_value(fleet.host()) == 1
    values = run(host, feeder(0.1), 20)
    assert values[0] == 1 and values[-8:] == [0.1] * 8


def test_a_change_of_behaviour_is_followed(fleet):
    host = fleet.host()
    assert run(host, feeder(0.6), 20)[-1] == 0.6
    assert run(host, feeder(0.6, starved=1.3), 20)[6:].count(1) >= 11
    assert run(host, feeder(0.1), 20)[-5:] == [0.1] * 5


def test_failed_and_short_tasks_do_not_count(fleet):
    host = fleet.host()
    assert run(host, lambda _: (29, 25), 3) == [START] * 3
    assert run(host, feeder(0.8), 2, exit_status=1) == [START] * 2
    assert fleet.row(host)["samples"] == 0
    assert run(host, lambda _: (30, 15), 2) == [START, 0.5]


def test_invalid_tasks_do_not_count(shared_project):
    template = shared_project.write("out.xml", OUTPUT_TEMPLATE)
    fleet = Fleet(shared_project, options=("--output-template", template))
    host = fleet.host()
    run(host, feeder(0.8), 1, outputs={})
    shared_project.wait_until(lambda: fleet.row(host)["samples"] == 0)
    assert next_value(host) == START
    assert next_value(fleet.host()) == START


def test_pins_and_bounds(fleet):
    project, host = fleet.project, fleet.host()
    project.tender("budget", "pin", fleet.app, "1.5")
    assert run(host, feeder(0.1), 6) == [1.5] * 6
    assert re.search(r"pin of 1\.5 disagrees.*median is 0\.1\.", fleet.report()["notes"][0])
    assert "`tender budget pin` pins avg_ncpus at 1.50, which disagrees" in explained(fleet, host)

    project.tender("budget", "clear", fleet.app)
    project.tender("budget", "bound", fleet.app, "1.00", "--min", "0.3", "--max", "0.9")
    assert run(host, feeder(0.1), 10) == [0.3] * 10
    assert run(host, feeder(2.5), 10)[-5:] == [0.9] * 5
    assert "allows at most 0.90" in explained(fleet, host)

    assert "not a number of CPUs" in project.refused("budget", "pin", fleet.app, "lots")
    assert "above a maximum of 0.9" in project.refused("budget", "bound", fleet.app, "--min", "2")
    assert "only GPU versions" in project.refused("budget", "pin", project.add_app(), "1")
    assert "has had no task" in project.refused("budget", "--host", "999999")


def test_a_class_pins_and_is_told_when_it_disagrees(shared_project):
    fleet = Fleet(shared_project, more="<avg_ncpus>1</avg_ncpus>")
    assert run(fleet.host(), feeder(1), 4) == [1] * 4
    assert "disagrees" not in shared_project.tender("budget", fleet.app).stdout
    assert run(fleet.host(), feeder(0.05), 4) == [1] * 4
    assert re.search(r"disagrees.* 1 of 2 hosts.*<avg_ncpus>",
                     shared_project.tender("budget", fleet.app).stdout)


def test_record_mode_measures_and_sends_the_class_value(fleet):
    host, messages = fleet.host(), []
    fleet.project.set("budget.mode", "record")
    try:
        assert run(host, feeder(0.7), 10, messages=messages) == [START] * 10 and not messages
        assert (fleet.row(host)["avg_ncpus"], fleet.row(host)["in_force"]) == (0.7, START)
        assert "Would send" in fleet.project.tender("budget").stdout
    finally:
        fleet.project.set("budget.mode", "apply")


def test_the_budget_does_not_change_credit(shared_project):
    def credit(pin):
        fleet = Fleet(shared_project, jobs=1, more=f"<avg_ncpus>{pin}</avg_ncpus>")
        host = fleet.host()
        run(host, feeder(0.5), 1)
        return shared_project.wait_until(lambda: shared_project.sql(
            f"SELECT credit FROM host_credit WHERE host_id = {host.host_id}"))
    assert credit(0.1) == credit(3)


@pytest.mark.slow
def test_the_basic_replay_reaches_its_figures_through_http(project):
    assert runpy.run_path(ROOT / "tests/bench/budget.py")["replay"](project, "--basic") == 0


@pytest.mark.slow
def test_a_real_client_frees_a_core_for_a_trial_and_takes_it_back(make_project):
    # No gain is enough, so that other work on this machine cannot make the reserve stay.
    project = make_project(profile=None, settings={
        "budget.min_task": 2, "budget.min_gain": 1, "scheduler.min_interval": 1,
        "scheduler.max_tasks_per_gpu": 1, "scheduler.empty_queue": 5})
    project.set_plan_classes(
        "<plan_classes><plan_class><name>cuda_light</name><gpu_type>nvidia</gpu_type><cuda/>"
        f"<start_ncpus>{START}</start_ncpus></plan_class></plan_classes>")
    submit_real_jobs(project, add_real_app(project, "cpu_app"), 2, "--seconds 600 --load 0")
    submit_real_jobs(project, add_real_app(project, "gpu_app", ["cuda_light"]), 12,
                     "--seconds 5 --load 0.1")

    with RealClient(project, cpus=2, gpus=1) as client:
        def running():
            tasks = [task["resources"] for task in client.tasks()
                     if task.get("active_task_state") == "EXECUTING"]
            on_gpu = [float(resources.split()[0]) for resources in tasks if "GPU" in resources]
            return len(tasks) - len(on_gpu), [ncpus >= 1 for ncpus in on_gpu]

        for cpu_tasks, reserved in ((2, False), (1, True), (2, False)):
            project.wait_until(lambda: running() == (cpu_tasks, [reserved]), timeout=90,
                               what=f"{cpu_tasks} CPU tasks beside the GPU task")
        assert "Reserving 0." in client.log()
