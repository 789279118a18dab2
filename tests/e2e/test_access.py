"""Who can read and change what: accounts, and the user that the services run as."""

import pwd
import shutil
import subprocess
from pathlib import Path

import pytest

from living import Study, script
from project import PARTS, is_alive
from running import as_root, service_may


def status_of(pid):
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return {name: value.split() for name, _, value in (line.partition(":") for line in lines)}


@as_root
def test_no_service_keeps_root(shared_project):
    uid = str(pwd.getpwnam("tender").pw_uid)
    for part in set(PARTS) - ({"mariadb"} if shared_project.server else set()):
        status = status_of(shared_project.pid(part))
        assert status["Uid"] == [uid] * 4 and "0" not in status["Gid"] + status["Groups"], part
        low_ports = 1 << 10 if part == "nginx" else 0
        assert int(status["CapPrm"][0], 16) & ~low_ports == 0, part


@as_root
def test_services_cannot_read_the_signing_key_or_change_what_root_obeys(shared_project):
    shared_project.add_app()
    assert service_may(shared_project, "cat keys/upload_secret run/tender.conf && touch run/own")
    for command in ["cat keys/code_sign_private", "mv keys old", "touch keys/new", "touch new",
                    "touch log/new", "touch download/new", "touch html/new",
                    *(f"{verb} run/{name}" for verb in ("rm -f", "touch")
                      for name in ("nginx.conf", "mariadb.cnf", "tender.conf", "feeder.pid"))]:
        assert not service_may(shared_project, command), command


@as_root
def test_root_ignores_what_the_service_user_left_in_run(make_project):
    project = make_project(up=False)
    precious = project.dir / "precious"
    precious.write_text("kept")
    assert service_may(project, "for name in feeder.pid.new nginx.own-pid serving; do "
                                "ln -s ../precious run/$name; done")
    with subprocess.Popen(["sleep", "60"]) as bystander:
        try:
            assert service_may(project, f"echo {bystander.pid} > run/upload.pid")
            with open(project.dir / "run" / "upload.pid") as held:
                subprocess.run(["flock", "0"], stdin=held, check=True)
                project.down()
            assert is_alive(bystander.pid)
        finally:
            bystander.kill()
    (project.dir / "run" / "nginx.own-pid").unlink()
    project.up()
    assert precious.read_text() == "kept"


@as_root
def test_a_program_that_the_services_cannot_reach_is_refused_at_once(shared_project, tmp_path):
    program = shutil.copy(script(shared_project, "exit 0"), tmp_path)
    assert "may not run" in shared_project.refused("app", "add", "far", "--validator", program)
    Study(shared_project, "--validator", shutil.copy(program, shared_project.dir))
    assert shared_project.sql("SELECT validator_program FROM app ORDER BY id DESC LIMIT 1") == \
        [["./" + Path(program).name]]


def test_one_account_cannot_touch_the_tasks_of_another(stage):
    stage.app(jobs=2)
    host = stage.host()
    first, second = host.contact(cpu=2).tasks
    other = host.clone()
    other.authenticator = stage.project.add_user()
    other.no_new_work = True
    other.abort(other.tasks[first.name])
    other.trickle(second, "from another account")
    del other.tasks[second.name]
    for host_id in (host.host_id, 0):  # by its id, and as its twin
        other.host_id, other.rpc_seqno = host_id, 1000
        assert not other.clone().contact(cpu=2).task_names
    assert not stage.project.number(
        f"SELECT SUM(task_id) FROM trickle_up WHERE task_name = '{second.name}'")
    host.finish_all()
    reply = host.contact()
    assert len(reply.acks) == 2 and not reply.has("hostid")
    assert stage.project.number(
        f"SELECT COUNT(*) FROM result WHERE host_id = {host.host_id} AND exit_status = 0") == 2


@pytest.mark.parametrize("path", ["keys/upload_secret", "download/../keys/upload_secret",
                                  "download../tender.conf", "%2e%2e/tender.conf", "tender.conf",
                                  "run/tender.conf", "upload/", "download/", "download/.incoming/"])
def test_only_pages_and_downloads_are_served(stage, path):
    with pytest.raises(OSError, match="HTTP 40"):
        stage.host().http.request(stage.project.url + path)


def test_wrong_keys_are_slowed_and_good_hosts_at_that_address_are_not(stage):
    stage.project.set("web.requests_per_second", 1000)
    try:
        good = stage.host()
        assert good.contact().has("hostid")
        guesser = stage.host()
        for guess in range(1000):
            guesser.authenticator = f"wrong{guess}"
            if "Too many wrong" in guesser.contact().message:
                break
        assert 100 <= guess < 999
        assert not good.contact().project_down
    finally:
        stage.project.set("web.requests_per_second", 0)
    for part in PARTS:
        assert stage.key not in stage.project.log(part) and "wrong1" not in stage.project.log(part)
