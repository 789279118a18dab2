"""Requests with odd bytes and odd numbers, from HTTP to the database and the admin's terminal."""

import math
import re

import pytest

from project import PLATFORM
from sending import CUDA
from simhost import Gpu, Version

ODD = "a'\"\\; --\x1b[31m\x07<b>&]]>\udcfc%s$(x)"
CLOSING = "\n</stderr_txt>\n]]>\n</stderr_out>\n</result>\n"
NUMBER = re.compile(rb"<(\w+)>-?[\d.]+</\1>")
IDENTITY = re.compile(rb"hostid|rpc_seqno|core_client_\w+|authenticator|host_cpid")


def stored_stderr(project, host):
    rows = project.sql(f"SELECT HEX(stderr) FROM result WHERE host_id = {host.host_id} "
                       "ORDER BY task_id")
    return [bytes.fromhex(text) for text, in rows]


def test_odd_bytes_everywhere_are_taken_and_stay_text(stage):
    stage.app(jobs=4)
    host = stage.host(name=ODD, cpu_model="Caf&#195;&#169; ]]>", os_name=ODD,
                      gpus=[Gpu(model=ODD), Gpu(type=ODD)], host_info={"docker_version": ODD})
    tasks = sorted(host.contact(cpu=4).tasks, key=lambda task: task.name)
    tasks[0].version.cmdline = ODD
    texts = [bytes(range(1, 256)), CLOSING + "<a>", CLOSING + "</scheduler_request>\n", ODD]
    for task, text in zip(tasks, texts):
        host.finish(task, stderr=text)
    tasks[0].report = tasks[0].report.replace(
        "<stderr_txt>", "<message>\nC:\\\udcc4\r\n\udce2\udc82</message>\n<stderr_txt>")
    sent = [re.search("<stderr_out>(.*)</stderr_out>", task.report, re.S)[1] for task in tasks]
    host.trickle(tasks[0], "<?xml?><a>&\udcff" + CLOSING + "<b>")
    body = host.request(extra=f"<job_log>\n{ODD}\n</job_log>\n<client_brand>{ODD}</client_brand>\n"
                              f"<client_opaque>\n<![CDATA[\n\0{ODD}\n]]>\n</client_opaque>\n")
    reply = host.post(body.replace(b"<cross_project_id>",
                                   b"<?xml?><global_preferences>&\xfc<cut\n<cross_project_id>"))
    assert sorted(reply.acks) == [task.name for task in tasks] and reply.has("message_ack")
    assert stored_stderr(stage.project, host) == \
        [text.encode(errors="surrogateescape") for text in sent]
    for command in (["hosts"], ["explain", host.host_id], ["job", tasks[0].job],
                    ["job", tasks[3].job]):
        shown = stage.project.tender(*command).stdout
        assert not re.search("[\0-\x08\x0b-\x1f\x7f-\x9f\udc80-\udcff]", shown), command
        stage.project.json(*command)


@pytest.mark.parametrize("rest", [
    "<result>\n<name>made_up</name>\n<stderr_out>\n</stderr_out>\n</result>\n<a>",
    "<result>\n<name>" + "x" * 9000 + "</name>\n<a><b></a>\n<stderr_out>\n",
    "<msg_from_host>\n<authenticator>other</authenticator>\n",
], ids=["bare", "damaged", "trickle"])
def test_an_app_that_imitates_the_client_loses_no_report(stage, rest):
    stage.app(jobs=2)
    host = stage.host()
    names = host.contact(cpu=2).task_names
    host.finish_all(stderr=CLOSING + rest)
    assert set(names) <= set(host.contact().acks)
    assert len(stored_stderr(stage.project, host)) == 2


def assert_sane(project, reply):
    for tag in ("flops", "avg_ncpus", "rsc_fpops_est", "rsc_fpops_bound", "report_deadline"):
        assert all(0 < float(text) < math.inf for text in reply.texts(f".//{tag}")), reply.body
    assert not re.search(rb">-?(nan|inf)<", reply.body) and 0 <= reply.request_delay < math.inf
    assert not reply.project_down, project.log("scheduler")


@pytest.mark.parametrize("anonymous", [False, True], ids=["stock", "anonymous"])
def test_any_number_in_any_field_is_harmless(stage, anonymous):
    app = stage.app(jobs=1500, platforms=(PLATFORM, CUDA), submit=("--fpops", "1e11"))
    own = [Version(app, plan_class="cuda", avg_ncpus=0.5, gpu_type="NVIDIA", gpus=1.0)]
    stage.project.set("scheduler.max_tasks_per_reply", 2)

    def host_with_reports():
        """It gets work, whatever the hosts before it have said."""
        host = stage.host(gpus=[Gpu()], anonymous=own if anonymous else None)
        assert host.contact(cpu=1, gpu=1).tasks
        host.finish_all(elapsed=600, peak_memory=1e9)
        return host

    def send(tags, value):
        host = host_with_reports()
        body = NUMBER.sub(lambda found: b"<%s>%s</%s>" % (found[1], value, found[1])
                          if found[1] in tags else found[0], host.request(cpu=1, gpu=1))
        reply = host.post(body)
        assert_sane(stage.project, reply)
        assert len(reply.acks) == len(host.tasks)
        host.close()

    host = host_with_reports()
    tags = sorted({tag for tag in NUMBER.findall(host.request()) if not IDENTITY.fullmatch(tag)})
    assert len(tags) > 40
    for value in (b"1e308", b"2e-9", b"nan"):
        for tag in tags:
            send([tag], value)
    for value in (b"1e308", b"2e-9", b"4.9e-324", b"-1", b"inf", b"-1.#IND00", b"9" * 400):
        send(tags, value)
    for table, column in stage.project.sql(
            "SELECT table_name, column_name FROM information_schema.columns WHERE table_schema = "
            "DATABASE() AND data_type = 'double' AND table_name IN ('host_version', 'result', "
            "'account', 'host_credit', 'task')"):
        assert not stage.project.number(
            f"SELECT COUNT(*) FROM {table} WHERE `{column}` < 0 OR `{column}` > 1e100"), column
    stage.project.json("share")
    stage.project.json("explain", host.host_id)
