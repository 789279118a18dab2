"""Choosing versions, sizing work, limits, and `tender explain`."""

import pytest

from project import PLATFORM
from sending import CUDA, HOUR, Stage
from simhost import Gpu, Version

OPENCL = PLATFORM + "__opencl_nvidia"


def time_limit(task):
    return float(task.workunit.findtext("rsc_fpops_bound")) / task.version.flops


def run_one(host, seconds, **wants):
    task, = host.contact(**wants).tasks
    host.finish(task, elapsed=seconds(task) if callable(seconds) else seconds)
    return task


def test_the_version_that_measures_fastest_wins_and_the_other_is_tried_now_and_then(stage):
    stage.app(jobs=400, platforms=(CUDA, OPENCL))
    host = stage.host(gpus=[Gpu()])
    seconds = {"cuda": 110, "opencl_nvidia": 100}
    used = [run_one(host, lambda task: seconds[task.version.plan_class], gpu=1).version.plan_class
            for _ in range(300)]
    assert used[:2] == ["cuda", "opencl_nvidia"]  # by projection, and then on trial
    assert 0 < used[2:].count("cuda") < 70


def test_a_failing_version_gives_way(stage):
    stage.app(jobs=30, platforms=(CUDA, OPENCL))
    host = stage.host(gpus=[Gpu()])
    used = []
    for _ in range(20):
        task, = host.contact(gpu=1).tasks
        used.append(task.version.plan_class)
        host.finish(task, elapsed=100, exit_status=int(used[-1] == "cuda"))
    assert used.count("cuda") <= 5


def test_estimates_learn_and_carry_over_to_a_new_version(stage):
    app = stage.app(jobs=20, submit=("--fpops", "1e13"))
    host = stage.host()
    for _ in range(6):
        task = run_one(host, 500, cpu=1)
    assert task.fpops / task.version.flops == pytest.approx(500)
    stage.project.add_version(app, number="1.01")
    task = run_one(host, 500, cpu=1)
    assert (task.version.number, task.fpops / task.version.flops) == (101, pytest.approx(500))
    assert time_limit(task) > 24 * HOUR  # its own speed is still unknown


@pytest.mark.parametrize("peak_flops", [0.0, 1e13, 1e20])
def test_a_claimed_speed_does_not_shorten_the_time_limit(stage, peak_flops):
    stage.app(jobs=1, platforms=(CUDA,), submit=("--fpops", "1e13"))
    task, = stage.host(gpus=[Gpu(peak_flops=peak_flops)]).contact(gpu=1).tasks
    assert time_limit(task) > 24 * HOUR


@pytest.mark.parametrize("fpops, tasks", [("1e18", 1), ("1e20", 0)])
def test_a_slow_cpu_benchmark_does_not_keep_a_fast_gpu_from_being_measured(stage, fpops, tasks):
    stage.app(jobs=3, platforms=(CUDA,), submit=("--fpops", fpops))
    host = stage.host(flops=1e9, gpus=[Gpu(peak_flops=3e13)])
    for _ in range(2):
        assert len(host.contact(gpu=2).tasks) == tasks
        host.finish_all(elapsed=20 * HOUR)


def test_the_limit_leaves_room_for_a_gpu_that_is_five_times_slower(stage):
    template = stage.project.write("tight.xml", """<input_template><workunit>
        <rsc_fpops_est>1e15</rsc_fpops_est><rsc_fpops_bound>2e15</rsc_fpops_bound>
        </workunit></input_template>""")
    stage.app("--input-template", template, jobs=20, platforms=(CUDA,))
    host = stage.host(gpus=[Gpu(count=2)])
    for _ in range(10):
        task = run_one(host, 2 * HOUR, gpu=1)
    assert 4 * 5 * 2 * HOUR <= round(time_limit(task)) < 3 * 24 * HOUR


def test_a_job_that_ends_at_once_does_not_doom_the_queued_ones(stage):
    stage.app(jobs=5, submit=("--fpops", 4e9 * 10 * HOUR))
    host = stage.host()
    quick, queued = host.contact(cpu=2).tasks
    host.finish(quick, elapsed=0.5)
    host.contact(cpu=1)
    assert time_limit(queued) > 10 * HOUR  # the client applies the new speed to it


def test_a_task_that_ran_out_of_time_lengthens_the_next_limit(stage):
    stage.app(jobs=9, submit=("--fpops", "1e13"))
    host = stage.host()
    for _ in range(5):
        run_one(host, 10, cpu=1)
    task, = host.contact(cpu=1).tasks
    assert time_limit(task) == pytest.approx(HOUR)
    host.finish(task, elapsed=HOUR, exit_status=197)
    assert time_limit(host.contact(cpu=1).tasks[0]) > 24 * HOUR


@pytest.mark.parametrize("resource, overridden", [("cpu", False), ("gpu", False), ("gpu", True)])
def test_limits_hold_on_a_client_that_keeps_its_first_speed(stage, resource, overridden):
    app = stage.app(jobs=8, platforms=(PLATFORM, CUDA), submit=("--fpops", "1e11"))
    host = stage.host(client="8.2.4", gpus=[Gpu()], app_config={app: 2.0} if overridden else {})
    for _ in range(8):
        task = run_one(host, 2 * HOUR, **{resource: 1})
    flops = float(task.workunit.findtext("flops", task.version.flops))
    assert task.fpops / flops == pytest.approx(2 * HOUR)
    assert time_limit(task) == pytest.approx(100 * 2 * HOUR)


def test_preferences_and_resources_without_apps(stage):
    stage.app(jobs=5, platforms=(PLATFORM, CUDA))
    stage.prefer("--without", "cpu")
    reply = stage.host(gpus=[Gpu(), Gpu("ATI")]).contact(cpu=1, gpu=1)
    assert [task.gpu_type for task in reply.tasks] == ["NVIDIA"]
    assert "preferences turn off the CPU" in reply.messages[0]
    assert reply.texts("no_rsc_apps") == ["ATI"]
    assert not stage.host(no_new_work=True, gpus=[Gpu()]).contact(gpu=1).tasks


def test_an_anonymous_platform_runs_its_own_versions(stage):
    app = stage.app(jobs=10, submit=("--fpops", "1e13"))
    own = Version(app, 7, plan_class="mine", avg_ncpus=0.3, flops=1e11, gpu_type="NVIDIA", gpus=0.5)
    host = stage.host(gpus=[Gpu()], anonymous=[own])
    reply = host.contact(cpu=1, gpu=1)
    assert [task.version for task in reply.tasks] == [own, own] and not reply.has("app_version")
    assert "app_info.xml" in reply.messages[0]
    host.finish_all(elapsed=400)
    assert host.contact(gpu=0.5).tasks[0].fpops / own.flops == pytest.approx(400)


def test_a_non_cpu_intensive_app_sends_one_task_at_a_time(stage):
    stage.app("--non-cpu-intensive", jobs=5)
    host = stage.host()
    assert [len(host.contact(cpu=4).tasks) for _ in range(2)] == [1, 0]


def test_a_job_bound_to_a_version_gets_it_after_a_newer_one_is_added(stage):
    project = stage.project
    app = stage.app("--quorum", "2", "--homogeneity", "version", jobs=2)
    first, = stage.host().contact(cpu=1).tasks
    project.wait_until(lambda: project.number(
        "SELECT COUNT(*) FROM ready JOIN queue ON id = queue_id WHERE hr_class <> 0"))
    project.add_version(app, number="1.01")
    other = Stage(project)
    other.prefer("--apps", app)
    tasks = other.host().contact(cpu=2).tasks
    assert [(task.job == first.job, task.version.number) for task in tasks] == \
        [(True, 100), (False, 101)]


def test_a_deep_gpu_buffer_does_not_use_up_the_reply(stage):
    stage.app(jobs=600, platforms=(PLATFORM, CUDA), submit=("--disk", "1M", "--fpops", "1e12"))
    reply = stage.host(gpus=[Gpu()]).contact(cpu=4, gpu_seconds=1e6)
    assert [task.gpu_type for task in reply.tasks].count("") == 4


def test_explain_shows_each_version_and_changes_nothing(stage):
    app = stage.app(jobs=9, platforms=(PLATFORM, CUDA, "windows_x86_64__cuda"))
    host = stage.host(gpus=[Gpu()])
    for _ in range(3):
        task, = host.contact(gpu=1).tasks
        host.finish(task, elapsed=600, cpu=180)
    host.contact()
    saved = stage.project.write("request.xml", host.request(gpu=2))
    tables = "CHECKSUM TABLE host, host_version, host_profile, task, ready, budget_vote"
    before = stage.project.sql(tables)

    for subject, tasks in ((host.host_id, 1), (saved, 2)):
        gpu = stage.project.json("explain", subject)["resources"][0]
        verdicts = {each["version"]: each for each in gpu["versions"]}
        chosen = verdicts[f"{app} 1.00 {CUDA}"]
        assert chosen["verdict"].startswith("chosen") and chosen["tasks"] == tasks
        assert "0.3" in chosen["budget"] and chosen["measured"]
        assert "platform" in verdicts[f"{app} 1.00 windows_x86_64__cuda"]["verdict"]
    assert "chosen" in stage.project.tender("explain", host.host_id).stdout
    assert stage.project.sql(tables) == before
    assert len(host.contact(cpu=9).tasks) == 6
    assert "tender hosts" in stage.project.refused("explain", 999999)
    assert [row["id"] for row in stage.project.json("hosts", stage.email.upper())] == [host.host_id]


def test_explain_takes_a_request_from_elsewhere(stage):
    saved = stage.project.write("stranger.xml", stage.host(key="unknown").request(cpu=1))
    done = stage.project.tender("explain", saved)
    assert "matches no account" in done.stderr and "CPU (4 x" in done.stdout


@pytest.fixture(scope="module")
def strict_project(make_shared_project):
    return make_shared_project(profile=None, settings={
        "scheduler.min_interval": "1h", "scheduler.daily_quota": 3,
        "scheduler.max_tasks_per_gpu": 2})


def test_a_client_that_asks_too_soon_still_has_its_reports_taken(strict_project):
    stage = Stage(strict_project)
    stage.app(jobs=5)
    host = stage.host()
    task = run_one(host, 1e6, cpu=1)
    reply = host.contact(cpu=1)
    assert reply.acks == [task.name] and not reply.tasks and "too recent" in reply.messages[0]
    assert reply.request_delay >= HOUR
    assert strict_project.number(
        f"SELECT elapsed_seconds FROM result WHERE host_id = {host.host_id}") < 60


def test_an_idle_gpu_is_called_back_soon_when_the_queue_is_empty(strict_project):
    stage = Stage(strict_project)
    stage.app(platforms=(CUDA,))
    reply = stage.host(gpus=[Gpu()]).contact(gpu=1)
    assert "no jobs are ready" in reply.messages[0]
    assert reply.request_delay <= 61 and 0 < reply.next_rpc_delay <= 120


def test_jobs_that_a_gpu_cannot_run_do_not_delay_its_call_back(stage):
    stage.app(platforms=(CUDA,))
    stage.app(jobs=1, platforms=(PLATFORM + "__cuda23",))
    reply = stage.host(gpus=[Gpu()]).contact(gpu=1)
    assert "compute capability" in reply.messages[0] and 0 < reply.next_rpc_delay <= 120


def test_a_host_without_the_right_gpu_is_told_which_it_needs(project):
    stage = Stage(project)
    app = stage.app(jobs=1, platforms=(CUDA,))
    host = stage.host(gpus=[Gpu("ATI")])
    assert f"AMD GPU: {app} needs an NVIDIA GPU" in host.contact(cpu=1, gpu=1).messages[0]
    assert f"{CUDA}\n    refused: needs an NVIDIA GPU" in \
        project.tender("explain", host.host_id).stdout

    stage.app(jobs=1, platforms=("windows_x86_64",))
    assert "no version for this computer's platform" in host.contact(cpu=1, gpu=1).messages[0]


def test_limits_and_quotas_are_counted_from_the_database(strict_project):
    stage = Stage(strict_project)
    stage.app(jobs=20, platforms=(PLATFORM, CUDA))
    host = stage.host(cpus=2, gpus=[Gpu()])
    assert len(host.contact(cpu=50, gpu=50).tasks) == 6 + 2
    strict_project.kill("scheduler", wait=True)
    strict_project.sql("UPDATE host SET work_request_time = 0")
    reply = host.contact(cpu=50, gpu=50)
    assert not reply.tasks
    assert "in progress number 2; the limit is 2" in reply.messages[0]
    assert "daily quota: sent today 6; the limit is 6" in reply.messages[1]
