"""Identity, shortfalls, reports and lost replies."""

import concurrent.futures
import re

import pytest

from project import ROOT, PLATFORM
from sending import CUDA, HOUR
from simhost import GB, Gpu


def test_a_host_gets_its_id_and_the_key_once(stage):
    host = stage.host()
    first, second = host.contact(), host.contact()
    assert first.has("hostid") and first.has("code_sign_key")
    assert not second.has("hostid") and not second.has("code_sign_key")


def test_a_host_whose_first_reply_was_lost_keeps_its_id_and_tasks(stage):
    stage.app(jobs=5)
    host = stage.host()
    lost = host.contact(cpu=2, drop_reply=True)
    again = host.contact(cpu=2)
    assert again.texts("hostid") == lost.texts("hostid")
    assert sorted(again.task_names) == sorted(lost.task_names) and len(lost.task_names) == 2


def test_machines_that_share_a_cpid_are_not_given_each_others_tasks(stage):
    stage.app(jobs=2)
    one, other = stage.host(name="one"), stage.host(name="other")
    other.cpid = one.cpid
    assert one.contact(cpu=1).task_names != other.contact(cpu=1).task_names
    assert one.host_id != other.host_id


def test_a_restored_client_becomes_a_new_host_and_its_results_count(stage):
    stage.app(jobs=1)
    host = stage.host()
    task, = host.contact(cpu=1).tasks
    restored = host.clone()
    host.contact(), host.contact()
    restored.finish_all()
    assert restored.contact().acks == [task.name]
    assert restored.host_id not in (0, host.host_id)
    assert stage.project.number(
        f"SELECT COUNT(*) FROM result JOIN job ON id = task_id DIV 1000 WHERE name = '{task.job}'")


def test_another_account_can_neither_take_over_a_host_nor_report_its_tasks(stage):
    stage.app(jobs=1)
    host = stage.host()
    task, = host.contact(cpu=1).tasks
    thief = host.clone()
    thief.authenticator = stage.project.add_user()
    thief.finish_all(exit_status=1)
    thief.contact()
    assert thief.host_id != host.host_id
    assert stage.project.sql(f"SELECT host_id FROM task WHERE name = '{task.name}'") == \
        [[str(host.host_id)]]


def test_each_resource_is_filled_in_instances(stage):
    stage.app(jobs=20, platforms=(PLATFORM, CUDA, PLATFORM + "__opencl_intel_gpu"))
    host = stage.host(cpus=8, gpus=[Gpu(count=2), Gpu("intel_gpu")])
    reply = host.contact(cpu=3, gpu={"NVIDIA": 2, "intel_gpu": 1})
    assert sorted(task.gpu_type for task in reply.tasks) == \
        ["", "", "", "NVIDIA", "NVIDIA", "intel_gpu"]
    assert [task.gpu_type for task in host.contact(gpu={"intel_gpu": 1}).tasks] == ["intel_gpu"]
    assert not host.contact().tasks


@pytest.mark.parametrize("on_fraction, seconds, tasks", [(1, 4500, 5), (0.5, 4500, 3), (1, 1, 1)])
def test_a_shortfall_is_filled_in_seconds(stage, on_fraction, seconds, tasks):
    stage.app(jobs=20, submit=("--fpops", "4e12"))  # 1000 s each
    host = stage.host(flops=4e9, on_fraction=on_fraction)
    assert len(host.contact(cpu_seconds=seconds).tasks) == tasks


def test_a_multithreaded_task_fills_all_its_cpus(stage):
    stage.app(jobs=5, platforms=(PLATFORM + "__mt",))
    task, = stage.host(cpus=8, prefs={"max_ncpus_pct": 50.0}).contact(cpu=4).tasks
    assert (task.avg_ncpus, task.version.cmdline.strip()) == (4, "--nthreads 4")


@pytest.mark.parametrize("submit, host, reason", [
    (("--memory", "8G"), {"memory": 4.0 * GB}, r"memory of at least 8 GB.* has 3.6 GB"),
    (("--disk", "50G"), {"disk": 10.0 * GB}, r"disk space of at least 50 GB.* has 9 GB"),
    (("--fpops", "3.456e15"), {}, r"deadline.* 10 days; the limit is 7 days"),
    ((), {"platforms": ("sparc-sun-plan9",)}, r"platform, sparc-sun-plan9"),
])
def test_a_job_that_does_not_fit_is_refused_with_the_numbers(stage, submit, host, reason):
    stage.app(jobs=1, submit=submit)
    reply = stage.host(**host).contact(cpu=1)
    assert not reply.tasks
    assert re.search(reason, reply.messages[0]), reply


def test_a_client_that_keeps_asking_gets_only_what_it_can_finish(stage):
    stage.app("--deadline", "10h", jobs=50, submit=("--fpops", 4e9 * 3 * HOUR))
    host = stage.host(cpus=2)
    for _ in range(5):
        reply = host.contact(cpu_seconds=20000)
    assert len(host.tasks) == 6  # three rounds of 3 h on each CPU
    assert "deadline" in reply.messages[0]


def test_tasks_lost_with_a_reply_are_sent_again(stage):
    stage.app(jobs=10)
    host = stage.host()
    host.contact(cpu=1)
    lost = host.contact(cpu=3, drop_reply=True)
    assert sorted(host.contact(cpu=3).task_names) == sorted(lost.task_names)
    assert len(host.tasks) == 4 and not host.contact().task_names


def test_a_repeated_report_is_acknowledged_and_stored_once(stage):
    stage.app(jobs=1)
    host = stage.host()
    task, = host.contact(cpu=1).tasks
    odd = b"it's \\ '); DROP TABLE job; -- \x1b[0m ]]> </result>"
    host.finish(task, stderr=odd)
    assert host.contact(drop_reply=True).acks == host.contact().acks == [task.name]
    (stderr,), = stage.project.sql(f"SELECT stderr FROM result WHERE host_id = {host.host_id}")
    assert odd.decode() in stderr


def test_a_task_keeps_the_avg_ncpus_that_it_was_sent_with(stage):
    stage.app(jobs=1, platforms=(CUDA,))
    host = stage.host(gpus=[Gpu()])
    task, = host.contact(gpu=1).tasks
    query = f"SELECT avg_ncpus FROM {{}} WHERE host_id = {host.host_id}"
    assert stage.project.number(query.format("task")) == task.avg_ncpus
    host.finish(task, elapsed=600, cpu=60)
    host.contact()
    assert stage.project.number(query.format("result")) == task.avg_ncpus


def test_concurrent_hosts_get_each_job_once(stage):
    stage.app(jobs=3000, submit=("--disk", "1M"))
    hosts = [stage.host() for _ in range(8)]

    def work(host):
        names = []
        while tasks := host.contact(cpu=40).tasks:
            names += [task.name for task in tasks]
            host.finish_all()
        return names

    with concurrent.futures.ThreadPoolExecutor(len(hosts)) as pool:
        names = sum(pool.map(work, hosts), [])
    assert len(names) == len(set(names)) == 3000


def test_a_thousand_results_with_full_stderr_go_through(stage):
    stage.app(jobs=1000, submit=("--disk", "1M", "--fpops", "1e9"))
    host = stage.host()
    while host.contact(cpu=1000).tasks:
        pass
    host.finish_all(stderr=b"'\\x" * 21000)
    assert len(host.contact().acks) == 1000
    assert stage.project.number(
        f"SELECT COUNT(*) FROM result WHERE host_id = {host.host_id} AND LENGTH(stderr) > 63000"
    ) == 1000


@pytest.mark.parametrize("path", sorted((ROOT / "tests/data/requests").glob("*.xml")),
                         ids=lambda path: path.stem)
def test_captured_requests_are_served(stage, path):
    stage.app(jobs=2, platforms=(PLATFORM, CUDA))
    body = path.read_bytes().replace(b"0" * 31 + b"1<", stage.key.encode() + b"<")
    reply = stage.host().post(body)
    assert reply.has("hostid") and len(reply.task_names) == 2
    assert len(reply.acks) == body.count(b"<final_cpu_time>")


def test_bad_requests_get_a_message_and_no_acknowledgement(stage):
    stage.app(jobs=1)
    host = stage.host()
    host.contact(cpu=1)
    host.finish_all()
    body = host.request()
    for bad, cause in [(body.replace(stage.key.encode(), b"wrong' OR '1"), "account key"),
                       (body[:-200], "cut off"), (b"", "empty"),
                       (body.replace(b"major_version>7", b"major_version>6"), "7.0 or later")]:
        reply = host.post(bad)
        assert cause in reply.message and reply.request_delay > 0 and not reply.acks
    assert len(host.contact().acks) == 1
