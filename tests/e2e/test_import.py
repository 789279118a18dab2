"""`tender import-boinc`, and the clients that carry on after it."""

import hashlib
import os
import random
import subprocess
import time
import types
from urllib.request import urlopen

import pytest

from oldproject import OUTPUT_LIMIT, OldProject, fan_out, names
from project import TENDER, run_tender
from simhost import Gpu, Http, SimHost, md5, size_query_body, upload_answer, upload_body

DATA = random.Random(1).randbytes(50_000)
CERTIFICATE = "ab" * 32 + "\n" + "cd" * 32
PREFS = """<project_preferences>
<resource_share>33</resource_share><project_specific><motto>R&D</motto></project_specific>
<venue name="work"><project_specific><app_id>{}</app_id></project_specific></venue>
</project_preferences>"""


def add_accounts(old, the):
    the.ann = old.add_user(
        "Ann@Example.org", name="Ann", total_credit=1234.5, show_hosts=1,
        project_prefs=PREFS.format(the.picked.id), global_prefs=(
            "<global_preferences><mod_time>1700000000</mod_time>"
            "<max_ncpus_pct>50</max_ncpus_pct></global_preferences>"))
    the.twin = old.add_user("ann@example.org", name=b"J\xfcrgen\x1b[2J", project_prefs="<a><b>")
    the.others = [old.add_user(f"user{i}@example.org") for i in range(2)]
    the.deleted = old.add_user("deleted_1_x", authenticator="deleted_1_x")
    the.keyless = old.add_user("keyless@example.org", authenticator="", cross_project_id="")
    export = old.insert("consent_type", shortname="STATSEXPORT", enabled=1)
    for user, given, at in ((the.ann, 1, 5), (the.twin, 1, 5), (the.twin, 0, 6)):
        old.insert("consent", userid=user.id, consent_type_id=export, consent_flag=given,
                   consent_time=at)
    old.insert("team", name="A team")
    the.idle = old.add_host(the.ann, total_credit=99.5, domain_name=b"b\xfcro")
    the.at_work = old.add_host(the.ann, venue="work")
    the.reattached = old.add_host(the.ann, domain_name="simhost",
                                  host_cpid=md5("its cpid" + "ann@example.org"))
    old.add_host(the.deleted)
    old.add_host(the.ann, userid=0)


def add_work(old, the):
    def host(user=0, **row):
        return old.add_host(the.others[user], **row)

    def sent(name, app=the.plain, job_row=None, **how):
        holder = host()
        return holder, old.send(old.add_job(app, name, **job_row or {}), holder, **how)

    old.add_job(the.picked, "unsent", args="--a b&c", batch=5)
    the.running = sent("running", certificate=CERTIFICATE)
    the.guarded = sent("guarded", certificate=CERTIFICATE)
    the.half = sent("half", uploaded=DATA[:20_000])
    the.small = sent("small", uploaded=b"12")
    the.whole = sent("whole", uploaded=DATA)
    the.late = sent("late", server_state=5, outcome=4, report_deadline=int(time.time()) - 60)
    the.cancelled = sent("cancelled", job_row={"error_mask": 16})
    the.custom = sent("custom", the.own)
    old.report(old.add_job(the.plain, "reported"), host(), b"reported output")
    old.report(old.add_job(the.plain, "validated", assimilate_state=1), host(), b"valid", True)

    pair, the.second = old.add_job(the.paired, "pair"), host(1)
    old.send(pair, host(), server_state=5, outcome=3)
    the.waiting = host()
    old.report(pair, the.waiting, b"same")
    old.send(pair, the.second)
    ended, the.straggler = old.add_job(the.paired, "ended", assimilate_state=2), host(1)
    old.report(ended, host(), b"same", valid=True)
    old.send(ended, the.straggler).started = True
    lone, the.first = old.add_job(the.paired, "lone"), host()
    old.send(lone, the.first)

    the.gpu_host = host(gpus=[Gpu()], serialnum="[BOINC|7.20.5][CUDA|NVIDIA GeForce RTX 3080|1]")
    for i in range(6):
        old.report(old.add_job(the.gpu, f"past{i}", assimilate_state=2), the.gpu_host, valid=True,
                   elapsed_time=1000, cpu_time=200)
    old.add_job(the.gpu, "future1")
    old.add_job(the.gpu, "future2")


def digest_of(folder):
    return {path: hashlib.md5(path.read_bytes()).digest()
            for path in folder.rglob("*") if path.is_file() and path.name != "config.xml"}


@pytest.fixture(scope="module")
def the(make_shared_project, external_server, tmp_path_factory):
    """A project that has moved and is up, with what its tests need of the old one."""
    project = make_shared_project(up=False, url_path="/old/")
    old = OldProject(tmp_path_factory.mktemp("old"), external_server, project)
    the = types.SimpleNamespace(project=project, old=old)
    the.plain, the.picked = old.add_app("plain"), old.add_app("picked")
    the.paired = old.add_app("paired", "sample_bitwise_validator", 2, homogeneous_redundancy=2)
    the.own, the.gpu = old.add_app("own", "own_checker"), old.add_app("gpu", plan_class="my_cuda")
    old.daemons.append("own_assimilator --app own")
    old.options["akismet_key"] = "hush"
    old.write("terms_of_use.txt", "Be kind.")
    old.write("plan_class_spec.xml", "<plan_classes><plan_class><name>my_cuda</name>"
              "<gpu_type>nvidia</gpu_type><cuda/></plan_class></plan_classes>")
    add_accounts(old, the)
    add_work(old, the)
    before = digest_of(old.dir)
    the.report = old.move(config=("\ufeff" + old.config()).replace("\n", "\r\n"))
    assert digest_of(old.dir) == before
    project.up().tender("audit")
    return the


def delivered(the, job):
    path = the.project.dir / "results" / job / "out"
    the.project.wait_until(path.exists, what=f"the output of {job}")
    return path.read_bytes()


def marks(the, job):
    return the.project.sql(f"SELECT marks FROM job WHERE name = '{job}'")[0][0]


def finish(host, task, data):
    host.finish(task, data)
    reply = host.contact()
    assert reply.acks == [task.name] and not reply.has("hostid")


def post(the, body):
    return upload_answer(Http().request(the.old.options["upload_url"], body))


def test_the_report_counts_what_came_and_what_stayed(the):
    counts = {kind: {what: line["count"] for what, line in lines.items()}
              for kind, lines in the.report.items()}
    assert {"apps": 5, "versions": 5, "accounts": 5, "workunits": 16, "tasks on hosts": 11,
            "reported results": 4}.items() <= counts["carried"].items()
    assert {"rows of the table team": 1, "deleted accounts": 1,
            "hosts that were merged or deleted": 2,
            "workunits that have ended, with their results and files": 6,
            }.items() <= counts["left"].items()
    assert names(the.report["left"], "config.xml") == ["akismet_key"]
    assert not counts["unconvertible"] and "hush" not in str(the.report)


def test_addresses_keys_and_settings_stay(the):
    assert f"{the.old.cgi}cgi".encode() in Http().request(the.project.url)
    for name in ("keys/code_sign_public", "keys/code_sign_private", "terms_of_use.txt"):
        assert (the.project.dir / name).read_text() == (the.old.dir / name).read_text()
    assert "\ndaily_quota = 77\n" in (the.project.dir / "tender.conf").read_text()


def test_a_host_keeps_its_id_credit_and_preferences(the):
    reply = the.idle.contact()
    assert not reply.has("hostid")
    assert [reply.xml.findtext(path) for path in (
        "project_name", "userid", "user_name", "user_total_credit", "host_total_credit",
        "cross_project_id", "project_preferences/resource_share",
        "global_preferences/max_ncpus_pct")] == [
            "Old & gold", str(the.ann.id), "Ann", "1234.5", "99.5", the.ann.cross_project_id, "33",
            "50"]
    restored = the.at_work.clone()
    restored.rpc_seqno = 39
    assert restored.contact().has("hostid")


def test_a_client_that_attaches_again_finds_its_host(the):
    client = SimHost(the.project.url, the.ann.authenticator)
    client.cpid = "its cpid"
    client.contact()
    assert client.host_id == the.reattached.host_id


def test_passwords_and_weak_keys_work(the):
    with urlopen(f"{the.project.url}lookup_account.php?email_addr=ann%40example.org"
                 f"&passwd_hash={md5('secretann@example.org')}") as answer:
        assert the.ann.authenticator.encode() in answer.read()
    weak = f"{the.ann.id}_{md5(the.ann.authenticator + the.ann.passwd_hash)}"
    assert SimHost(the.project.url, weak).contact().xml.findtext("userid") == str(the.ann.id)


def test_odd_accounts_are_mended_and_named(the):
    reply = SimHost(the.project.url, the.twin.authenticator).contact()
    assert reply.xml.findtext("user_name") == "Jürgen?[2J"
    changed = the.report["changed"]
    assert names(changed, "older one's") == [f"ann@example.org is now {the.twin.id}@moved.invalid"]
    assert names(changed, "project preferences") == [f"account {the.twin.id}"]
    for key in ("", the.deleted.authenticator):
        assert not SimHost(the.project.url, key).contact().has("userid")
    assert the.project.sql("SELECT id FROM account WHERE listing <> 2") == [[str(the.ann.id)]]


def test_an_unsent_job_goes_to_the_host_whose_venue_chose_its_app(the):
    task, = the.at_work.contact(cpu=4).tasks
    assert (task.name, task.args) == ("unsent_0", "--a b&c")
    assert the.at_work.download(task) == {"in": b"unsent", "table": b"table_1"}
    assert the.at_work.download(task.version) == {"picked_100": b"program picked_100"}
    assert (task.version.files[0].info.findtext("file_signature").split() ==
            (the.old.dir / "download/picked_100.sig").read_text().split())
    finish(the.at_work, task, b"new")
    assert delivered(the, "unsent") == b"new"


def test_a_task_in_flight_downloads_uploads_and_reports_at_the_old_urls(the):
    host, task = the.running
    assert host.download(task) == {"in": b"running", "table": b"table_1"}
    assert Http().request(f"{the.old.download_url}/plain_100") == b"program plain_100"
    finish(host, task, DATA)
    assert delivered(the, "running") == DATA


def test_an_upload_resumes_where_upstream_left_it(the):
    host, task = the.half
    assert post(the, size_query_body(task.outputs[0].name)).file_size == 20_000
    finish(host, task, DATA)
    finish(*the.small, b"12345")
    assert (delivered(the, "half"), delivered(the, "small")) == (DATA, b"12345")


def test_an_upload_from_before_the_move_counts(the):
    finish(*the.whole, {})
    assert delivered(the, "whole") == DATA


def test_only_open_tasks_files_are_taken_and_within_their_limits(the):
    host, task = the.guarded
    info = task.outputs[0].info
    for body in (upload_body(info, b"x", token=""), upload_body(info, b"x", token="ef" * 32),
                 upload_body(info, bytes(OUTPUT_LIMIT + 1), max_nbytes=10 * OUTPUT_LIMIT),
                 upload_body(info, b"x", name="guarded_0_r12345_1"),
                 upload_body(info, b"x", name="reported_0_r12345_0"),
                 upload_body(info, b"x", name="../../keys/upload_secret")):
        assert post(the, body).status == -1
    host.finish(task, b"first")
    host.upload(task.outputs[0], b"second")
    host.contact()
    assert delivered(the, "guarded") == b"first"
    the.project.wait_until(lambda: marks(the, "guarded") == "C")
    the.project.kill("lifecycle", wait=True)  # a new one sweeps the upload folder
    the.project.wait_until(lambda: post(the, size_query_body(task.outputs[0].name)).status == -1)


def test_reported_results_are_validated_and_delivered(the):
    assert delivered(the, "reported") == b"reported output"
    assert delivered(the, "validated") == b"valid"


def test_a_late_result_is_still_taken(the):
    the.project.wait_until(lambda: marks(the, "late") == "Tp")
    finish(*the.late, b"late")
    assert delivered(the, "late") == b"late"


def test_replicas_from_both_servers_are_compared(the):
    the.project.wait_until(lambda: marks(the, "pair") == "w?p")
    finish(the.second, *the.second.running, b"same")
    assert delivered(the, "pair") == b"same"
    the.project.wait_until(lambda: "p" not in marks(the, "pair"))
    assert float(the.waiting.contact().xml.findtext("host_total_credit")) > 0

    the.project.wait_until(lambda: marks(the, "lone") == "pp")
    key = the.project.json("user", "add", "new@example.org", "--apps", "paired")["authenticator"]
    newcomer = SimHost(the.project.url, key)
    task, = the.project.wait_until(lambda: newcomer.contact(cpu=1).tasks)
    finish(newcomer, task, b"agreed")
    finish(the.first, *the.first.running, b"agreed")
    assert (task.name, delivered(the, "lone")) == ("lone_1", b"agreed")


def test_tasks_of_ended_jobs_earn_credit_or_are_aborted(the):
    finish(the.straggler, *the.straggler.running, b"same")
    the.project.wait_until(lambda: marks(the, "ended") == "CV")
    assert float(the.straggler.contact().xml.findtext("host_total_credit")) > 0
    assert the.cancelled[0].contact().aborts == ["cancelled_0"]


def test_results_wait_for_a_validator_that_tender_does_not_have(the):
    assert [names(the.report["to_do"], words)[0].split()[3] for words in (
        "a validator", "an assimilator")] == ["own", "own"]
    finish(*the.custom, b"unchecked")
    the.project.wait_until(lambda: "wait for a validator" in the.project.tender("status").stdout)
    assert not (the.project.dir / "results/custom").exists()
    the.project.tender("app", "set", "own", "--validator", "present")
    assert delivered(the, "custom") == b"unchecked"


def test_past_results_seed_speeds_and_cpu_budgets(the):
    assert the.gpu_host.contact(gpu=1).tasks[0].version.flops == pytest.approx(1e9)
    newcomer = SimHost(the.project.url, the.project.add_user("gpu@example.org"), gpus=[Gpu()])
    assert newcomer.contact(gpu=1).tasks[0].avg_ncpus == pytest.approx(0.2, rel=0.05)


def test_the_audit_holds_after_all_this(the):
    the.project.tender("audit")


@pytest.fixture(scope="module")
def flawed(make_shared_project, external_server, tmp_path_factory):
    """An old project with an old schema, of which some things cannot be converted."""
    old = OldProject(tmp_path_factory.mktemp("old"), external_server,
                     make_shared_project(up=False), optional_columns=False)
    old.statements += ["DROP TABLE consent", "DROP TABLE consent_type"]
    app = old.add_app("fold")
    old.add_host(old.add_user("a@example.org"))
    old.add_version(app, 101)
    old.write("download/fold_101", "changed since it was signed")
    old.add_version(app, 99, deprecated=1)
    (old.dir / "download/fold_99").unlink()
    for name in ("good", "no_input", "bad name"):
        old.add_job(app, name)
    (old.dir / "download" / fan_out("no_input.in")).unlink()
    old.add_job(app, "odd", open_name="other")
    (old.dir / "keys/code_sign_private").unlink()
    yield old
    if not (old.project.dir / "tender.conf").exists():  # the harness has a project to stop
        old.move("--skip-unconvertible")


def refusal(old, *options, **arguments):
    done = old.run(*options, **arguments)
    assert done.returncode == 1 and not list(old.project.dir.glob("*")), done.stdout
    return done


def test_a_running_project_is_refused_but_for_a_dry_run(flawed):
    (flawed.dir / "stop_upload").unlink()
    assert "touch stop_upload" in refusal(flawed).stderr
    flawed.write("stop_upload", "")
    with flawed.connect():
        assert "1 other connections" in refusal(flawed).stderr
        report = flawed.move("--dry-run", "--skip-unconvertible")
    assert report["carried"]["workunits"]["count"] == 1 and not flawed.project.dir.exists()


@pytest.mark.parametrize("old, new, cause", [
    ("</config>", "", "config.xml: line"), ("db_name", "db_nom", "no <db_name>"),
    ("p&amp;ss", "pass", "Access denied")])
def test_a_broken_config_is_refused_with_its_cause(flawed, old, new, cause):
    assert cause in refusal(flawed, config=flawed.config().replace(old, new)).stderr


def test_a_missing_column_is_named(flawed):
    flawed.statements.append("ALTER TABLE result RENAME COLUMN elapsed_time TO gone")
    assert "result has no column elapsed_time" in refusal(flawed).stderr
    flawed.statements.append("ALTER TABLE result RENAME COLUMN gone TO elapsed_time")


def test_an_import_that_is_killed_early_leaves_nothing_to_start(flawed, tmp_path):
    with subprocess.Popen([TENDER, *flawed.arguments("--dry-run")],
                          env={**os.environ, "TMPDIR": str(tmp_path)}) as process:
        while process.poll() is None and not list(tmp_path.glob("*/run/tender.conf")):
            time.sleep(0.001)
        process.kill()
    folder, = tmp_path.iterdir()
    assert "cut off" in run_tender("-C", folder, "reload", check=False).stderr


def test_addresses_that_would_not_reach_tender_are_named(flawed):
    upload_url = "https://up.example.org/upload"
    config = flawed.config().replace(flawed.options["upload_url"], upload_url)
    to_do = flawed.move("--dry-run", "--skip-unconvertible", config=config)["to_do"]
    assert names(to_do, "this machine") == names(to_do, "tls_certificate") == [upload_url]


def test_an_import_says_how_to_start_the_project(make_project, external_server, tmp_path_factory):
    old = OldProject(tmp_path_factory.mktemp("old"), external_server, make_project(up=False))
    done = old.run()
    assert done.stdout.endswith(f"Start it with: tender -C {old.project.dir} up\n"), done.stderr


def test_nothing_is_left_behind_without_consent(flawed):
    done = refusal(flawed)
    assert "--skip-unconvertible" in done.stderr and "no_input.in is missing" in done.stdout
    report = flawed.move("--skip-unconvertible")
    assert [[name.split(":")[0] for name in line["names"]]
            for line in report["unconvertible"].values()] == [
                ["fold 1.01 x86_64-pc-linux-gnu"], ["no_input", "bad name", "odd"]]
    assert names(report["left"], "deprecated") and names(report["to_do"], "private key")
    assert not (flawed.project.dir / "keys/code_sign_private").exists()
    assert flawed.project.jobs()["total"] == 1
    assert "is a project already" in flawed.run().stderr
