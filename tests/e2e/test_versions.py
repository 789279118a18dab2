"""`tender version` and `tender sign`."""

import hashlib
import os

import pytest

from project import PLATFORM, run_tender
from simhost import SimHost


@pytest.fixture
def project(shared_project):
    return shared_project


@pytest.fixture
def app(project):
    return project.add_app(platforms=())


def take(project, app, *user_options):
    """A new account's first task of this app, with its host and the reply."""
    project.submit(app, 1)
    key = project.json("user", "add", project.unique("u") + "@example.org", "--apps", app,
                       *user_options)["authenticator"]
    host = SimHost(project.url, key)
    reply = project.wait_until(lambda: (got := host.contact(cpu=1)).tasks and got)
    return reply.tasks[0], host, reply


def states(project, app):
    return {each["version"]: each["state"] for each in project.json("version", "list", app)}


def assert_signed(host, file, data):
    key = "".join(host.code_sign_key.split()[1:-1])
    signature = int("".join(file.info.findtext("file_signature").split()[:-1]), 16)
    message = pow(signature, int(key[256:], 16), int(key[:256], 16)).to_bytes(128, "big")
    assert message == b"\0\1" + b"\xff" * 93 + b"\0" + hashlib.md5(data).hexdigest().encode()


def test_files_are_copied_signed_and_served(project, app):
    contents = {"my app.exe": b"\0API_VERSION_%s\0API_VERSION_7.20.5\0", "libx.so.1": b"library",
                "data": b""}
    files = [project.write(name, data) for name, data in contents.items()]
    project.tender("version", "add", app, "1.00", PLATFORM, *files, umask=0o077)
    for file in files:
        file.unlink()
    task, host, reply = take(project, app)
    assert host.download(task.version) == contents
    for file in task.version.files:
        assert_signed(host, file, contents[file.open_name])
    assert task.version.files[0].name.endswith(".exe")
    assert reply.texts("app_version/api_version") == ["7.20.5"]
    assert reply.texts("app_version/file_ref[main_program]/open_name") == ["my app.exe"]
    assert reply.texts("app_version/file_ref[copy_file]/open_name") == ["libx.so.1"]
    for path in (project.dir / "download" / "apps").rglob("*"):
        assert path.stat().st_mode & 0o777 == (0o755 if path.is_dir() else 0o644)


def test_a_reused_file_name_never_hides_new_contents(project, app):
    project.add_version(app, files=[project.write("prog", "old")])
    old, host, _ = take(project, app)
    project.add_version(app, number="1.01", files=[project.write("prog", "new")])
    new, _, _ = take(project, app)
    assert old.version.files[0].name != new.version.files[0].name
    assert [host.download(task.version)["prog"] for task in (old, new)] == [b"old", b"new"]


def test_mistakes_add_nothing(project, app):
    program = project.write("prog", "code")
    for arguments, cause in [
        (["1.0.0", PLATFORM, program], "not a version number"),
        (["1.00", "x86_64-pc-linux", program], f"Did you mean this one?\n  {PLATFORM}"),
        (["1.00", PLATFORM + "__cudda", program], "did you mean cuda?"),
        (["1.00", PLATFORM, program, "absent"], "cannot read absent"),
        (["1.00", PLATFORM, program, project.write("b/prog", "x")], "both be opened as prog"),
        (["1.00", PLATFORM, project.write("empty", "")], "is empty"),
    ]:
        assert cause in project.refused("version", "add", app, *arguments)
    assert states(project, app) == {}
    assert not os.listdir(project.dir / "download" / ".incoming")
    project.add_version(app, "sparc64-sun-solaris", options=["--new-platform"])
    assert "higher number" in project.refused("version", "add", app, "100", "sparc64-sun-solaris",
                                              program)


def test_offline_signing(project, app):
    program = project.write("offline", "code")
    home = project.dir / "keys" / "code_sign_private"
    key = home.rename(project.scratch / "key")
    add = ("version", "add", app, "1.00", PLATFORM, program)
    try:
        assert "tender sign" in project.refused(*add)
        run_tender("sign", "--key", key, program, cwd=project.scratch)
        signature = project.scratch / "offline.sig"
        signature.write_bytes(signature.read_bytes().replace(b"\n", b"\r\n"))
        program.write_text("changed")
        assert "offline.sig: the signature is of other contents" in project.refused(*add)
        program.write_text("code")
        project.tender(*add, signature)
    finally:
        key.rename(home)
    task, host, reply = take(project, app)
    file, = task.version.files
    assert_signed(host, file, b"code")
    assert b"\r" not in reply.body


def test_import(project, app):
    folder = f"apps/{app}/1.5/{PLATFORM}"
    project.write(f"{folder}/version.xml", """\ufeff<version>\r
        <file><physical_name>wrap_1</physical_name><main_program/></file>\r
        <file><physical_name>sub/job_1.xml</physical_name><logical_name>job.xml</logical_name>\r
              <copy_file/><gzip/></file>\r
        <is_wrapper/><api_version>7.7.0</api_version></version>""")
    for name in ("wrap_1", "sub/job_1.xml", "sub/unlisted", "extra_1", ".hidden"):
        project.write(f"{folder}/{name}", name)
    project.tender("sign", project.scratch / folder / "wrap_1")
    project.write(f"apps/{app}/1.5/windows_x86_64__mt/lone.exe", "lone")
    tree = project.scratch / "apps"
    assert "name the apps folder itself" in project.refused("version", "import", tree / app / "1.5")
    assert len(project.json("version", "import", tree)) == 2
    assert project.json("version", "import", tree) == []

    task, host, reply = take(project, app)
    assert task.version.number == 105
    assert host.download(task.version) == {
        "wrap_1": b"wrap_1", "job.xml": b"sub/job_1.xml", "extra_1": b"extra_1"}
    assert reply.has("app_version/is_wrapper") and reply.has("file_info/gzipped_url")
    assert reply.texts("app_version/api_version") == ["7.7.0"]

    project.write(f"{folder}/extra_1", "edited")
    assert "extra_1 is left out" in project.tender("version", "import", tree).stderr
    project.write(f"apps/{app}/1.6/{PLATFORM}/fine", "fine")
    project.write(f"apps/{app}/1.7/{PLATFORM}/wrap_1", "other contents")
    assert "wrap_1 with other contents" in project.refused("version", "import", tree)
    assert states(project, app) == {"1.05": "current"}


def test_beta_release_and_rollback(project, app):
    project.add_version(app)
    assert "no earlier release" in project.refused("version", "rollback", app)
    project.add_version(app, number="1.01", options=["--beta"])
    assert states(project, app) == {"1.00": "current", "1.01": "beta"}
    assert take(project, app)[0].version.number == 100
    project.tender("version", "deprecate", app, "1.00")
    assert take(project, app, "--beta")[0].version.number == 101
    project.tender("version", "release", app, "1.01")
    assert take(project, app)[0].version.number == 101
    assert project.tender("version", "rollback", app).stderr == ""
    assert states(project, app) == {"1.00": "current", "1.01": "deprecated"}
    assert take(project, app)[0].version.number == 100
    project.tender("version", "restore", app, "1.01", PLATFORM)
    assert states(project, app) == {"1.00": "superseded", "1.01": "current"}
    assert "has no version 1.02" in project.refused("version", "beta", app, "1.02")


def test_stranded_jobs_are_warned_of(project):
    app = project.add_app(platforms=(PLATFORM, "windows_x86_64"))
    project.submit(app, 3)
    warning = project.tender("version", "deprecate", app, "1.00", "windows_x86_64").stderr
    assert f"no release takes the place of {app} 1.00 windows_x86_64" in warning
    assert "strands 3 open jobs" in project.tender("version", "beta", app, "1.00").stderr


def test_jobs_bound_to_a_version_are_warned_of(project):
    app = project.add_app(None, "--quorum", 2, "--homogeneity", "version")
    take(project, app)
    project.wait_until(lambda: project.number(
        "SELECT COUNT(*) FROM ready JOIN queue ON id = queue_id WHERE hr_class <> 0"))
    assert "stranded" not in project.add_version(app, number="1.01").stderr
    assert f"1 started jobs need {app} 1.00" in project.tender(
        "version", "deprecate", app, "1.00").stderr
