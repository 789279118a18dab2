"""`tender app`, templates, and `tender user`."""

import hashlib
import re

import pytest

from project import PLATFORM
from simhost import Gpu, SimHost

OUTPUT = """<file_info><name><OUTFILE_0/></name><url><UPLOAD_URL/></url></file_info>
<result><file_ref><file_name><OUTFILE_0/></file_name><open_name>out</open_name></file_ref></result>
"""


@pytest.fixture
def project(shared_project):
    return shared_project


def input_template(infos=("",), workunit=""):
    files = "".join(f"<file_info>{info}</file_info>\n" for info in infos)
    refs = "".join(f"<file_ref><open_name>in{i}</open_name></file_ref>" for i in range(len(infos)))
    return f"<input_template>\n{files}<workunit>{refs}\n{workunit}</workunit></input_template>"


def listed(project, name):
    return next((app for app in project.json("app", "list") if app["name"] == name), None)


def values(app, keys="quorum max_errors max_total max_successes deadline_seconds validator"):
    return [app[key] for key in keys.split()]


def test_options_beat_the_template_which_beats_the_defaults(project):
    template = project.write("limits", input_template(workunit="""
        <min_quorum>3</min_quorum><delay_bound>3600</delay_bound>
        <max_error_results>7</max_error_results><max_success_results>1</max_success_results>"""))
    project.tender("app", "add", "plain")
    project.tender("app", "add", "paired", "--quorum", 2)
    project.tender("app", "add", "filled", "--input-template", template, "--max-errors", 0)
    assert values(listed(project, "plain")) == [1, 3, 10, 5, 7 * 86400, "present"]
    assert values(listed(project, "paired")) == [2, 3, 11, 6, 7 * 86400, "bitwise"]
    assert values(listed(project, "filled")) == [3, 0, 12, 3, 3600, "bitwise"]
    project.tender("app", "set", "plain", "--quorum", 2, "--deadline", "36h")
    assert values(listed(project, "plain")) == [2, 3, 11, 6, 36 * 3600, "bitwise"]


@pytest.mark.parametrize("options, cause", [
    (["--quorum", "0"], "--quorum a whole number from 1"),
    (["--quorum", "3", "--max-total", "2"], "--max-total a whole number from 3"),
    (["--deadline", "soon"], "such as 36h"),
    (["--adaptive"], "quorum of 2"),
    (["--homogeneity", "arch"], "none, os, cpu or version"),
    (["--validator", "bitwse"], "present, bitwise or"),
    (["--title", "a <b>"], "without <"),
    (["--input-template", "absent"], "cannot read absent"),
])
def test_bad_options_add_nothing(project, options, cause):
    assert cause in project.refused("app", "add", "bad", *options)
    assert not listed(project, "bad")


def test_names(project):
    project.tender("app", "add", "Taken")
    assert "already an app Taken" in project.refused("app", "add", "taken")
    assert "cannot name an app" in project.refused("app", "add", "../up")


def test_programs_are_stored_by_absolute_path(project):
    program = project.write("check", "#!/bin/sh\n")
    options = ("app", "add", "checked", "--validator", "check", "--assimilator", "./check")
    assert "chmod +x" in project.refused(*options, cwd=project.scratch)
    program.chmod(0o755)
    project.tender(*options, cwd=project.scratch)
    assert values(listed(project, "checked"), "validator assimilator") == [str(program)] * 2
    project.tender("app", "set", "checked", "--assimilator", "none")
    assert values(listed(project, "checked"), "validator assimilator") == [str(program), None]


def test_a_broken_template_is_named_with_its_line(project):
    template = project.write("broken", input_template(workunit="<delay_bond>1</delay_bond>"))
    message = project.refused("app", "add", "broken", "--input-template", template)
    assert f"{template}: line 4: " in message and "did you mean <delay_bound>" in message
    template.write_text("")
    assert "is empty" in project.refused("app", "add", "broken", "--output-template", template)


def test_constant_files_reach_the_client(project):
    text = input_template(["<physical_name>table.1</physical_name><sticky/><gzip/>", ""])
    template = project.write("constant", text.replace("\n", "\r\n").encode("utf-16"))
    options = ("--input-template", template, "--output-template", project.write("out", OUTPUT))
    assert "--file" in project.refused("app", "add", "constant", *options)
    table = project.write("elsewhere/table.1", b"rows" * 1000)
    project.add_app("constant", *options, "--file", table)
    project.submit("constant", [{"name": "c1", "inputs": [project.write("own", "mine")]}])

    host = SimHost(project.url, project.add_user())
    task, = project.wait_until(lambda: host.contact(cpu=1).tasks)
    assert host.download(task) == {"in0": b"rows" * 1000, "in1": b"mine"}
    assert task.inputs[0].info.findtext("md5_cksum") == hashlib.md5(b"rows" * 1000).hexdigest()
    assert task.inputs[0].info.findtext("gzipped_url")
    assert float(task.outputs[0].info.findtext("max_nbytes")) > 1e6

    table.write_text("other rows")
    assert "a new name" in project.refused("app", "set", "constant", *options, "--file", table)
    assert host.download(task)["in0"] == b"rows" * 1000


def test_open_jobs_forbid_changes_that_would_break_them(project):
    app = project.add_app(platforms=())
    project.submit(app, 2)
    for options in (["--quorum", 2], ["--homogeneity", "os"],
                    ["--input-template", project.write("one", input_template())],
                    ["--output-template", project.write("out", OUTPUT)]):
        assert "would break the 2 open jobs" in project.refused("app", "set", app, *options)
    project.tender("app", "set", app, "--title", "Größe & Maß")
    assert values(listed(project, app), "title quorum inputs outputs open_jobs") == [
        "Größe & Maß", 1, 0, 0, 2]


def test_an_address_has_one_account_in_any_letter_case(project):
    key = project.json("user", "add", "Some.One@Example.org", "--name", "Zoë")["authenticator"]
    assert re.fullmatch("[0-9a-f]{32}", key) and key != project.add_user()
    assert "already has an account" in project.refused("user", "add", " some.one@EXAMPLE.ORG")
    assert "not an email address" in project.refused("user", "add", "some one@example.org")
    assert project.json("user", "show", "SOME.ONE@example.org")["authenticator"] == key
    assert SimHost(project.url, key).contact().xml.findtext("user_name") == "Zoë"
    user, = [user for user in project.json("user", "list") if user["name"] == "Zoë"]
    assert (user["hosts"], user["credit"]) == (1, 0) and "authenticator" not in user
    page = project.tender("user", "list", "--limit", 1)
    assert "--after 1" in page.stderr and len(page.stdout.splitlines()) == 2


def test_preferences_steer_the_work(project):
    platforms = (PLATFORM, PLATFORM + "__cuda")
    wanted, other = (project.add_app(platforms=platforms) for _ in range(2))
    project.submit(other, 10)
    project.submit(wanted, 10)
    host = SimHost(project.url, project.add_user("picky@example.org"), gpus=[Gpu()])

    def work_after(*options):
        project.tender("user", "set", "picky@example.org", *options)
        host.finish_all()
        reply = project.wait_until(lambda: (got := host.contact(cpu=1, gpu=1)).tasks and got)
        return {(task.app, task.gpu_type) for task in reply.tasks}, reply.xml

    work, xml = work_after("--apps", wanted, "--without", "cpu", "--resource-share", 0,
                           "--pref", "colour=<red> & blue")
    assert work == {(wanted, "NVIDIA")}
    assert xml.findtext("project_preferences/no_cpu") == "1"
    assert xml.findtext("project_preferences/resource_share") == "0"
    assert xml.findtext("project_preferences/project_specific/colour") == "<red> & blue"
    work, xml = work_after("--without", "nvidia", "--pref", "colour=")
    assert work == {(wanted, "")}
    assert xml.find(".//no_cpu") is None and xml.find(".//colour") is None
    assert "nvidia" in project.refused("user", "set", "picky@example.org", "--without", "gpu")
