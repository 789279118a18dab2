"""`tender import-boinc` on what years of running leave in a project."""

import types

import pytest

from oldproject import OUTPUT_LIMIT, OUTPUT_TEMPLATE, OldProject, names
from simhost import SimHost

PREFS = '<project_preferences><venue name="school"><no_cpu/></venue></project_preferences>'


@pytest.fixture(scope="module")
def the(make_shared_project, external_server, tmp_path_factory):
    project = make_shared_project(up=False)
    old = OldProject(tmp_path_factory.mktemp("old"), external_server, project)
    the = types.SimpleNamespace(project=project, old=old)
    user = old.add_user("a@example.org", venue="school", project_prefs=PREFS)
    the.at_home = old.add_host(user)

    replaced = old.add_app("replaced")
    old.add_version(replaced, 101)
    (old.dir / "download/replaced_100").unlink()
    broken = old.add_app("broken")
    old.add_version(broken, 101)
    (old.dir / "download/broken_101").unlink()
    old.add_job(broken, "for_101")
    old.add_job(replaced, "to_100", app_version_num=100)
    old.add_job(replaced, "to_101", app_version_num=101)

    slow = old.add_app("slow")
    for i, bound in enumerate((1e13, 1e17, 1e13)):
        old.add_job(slow, f"bounded{i}", rsc_fpops_bound=bound)

    old.write("templates/slow_out", OUTPUT_TEMPLATE.replace(str(OUTPUT_LIMIT), "5e9"))

    tables = old.add_app("tables")
    for i, table in enumerate(("table_1", "table_0", "table_1")):
        old.add_job(tables, f"lookup{i}", table=table)

    growing = old.add_app("growing")
    old.write("templates/large", OUTPUT_TEMPLATE.replace(str(OUTPUT_LIMIT), "1e6"))
    for i, template in enumerate(("growing_out", "large", "growing_out")):
        old.add_job(growing, f"grown{i}", result_template_file=f"templates/{template}")

    twice = old.add_job(old.add_app("pairs", quorum=2), "one_account")
    old.report(twice, old.add_host(user), b"same")
    old.send(twice, old.add_host(user))

    adaptive = old.add_app("adaptive", target_nresults=2)
    old.add_job(adaptive, "trusting")
    old.send(old.add_job(adaptive, "doubted", min_quorum=2), old.add_host(user))
    old.add_job(old.add_app("mixed", target_nresults=2), "always_twice", min_quorum=2)
    old.add_job(old.add_app("crowd"), "by_sixty", min_quorum=60)

    old.add_job(old.add_app("idle"), "last", assimilate_state=2,
                result_template_file="templates/deleted_since")
    old.add_app("retired", "", deprecated=1)
    the.report = old.move("--skip-unconvertible")
    project.up().tender("audit")
    return the


def lost(the, what):
    return [name.split(":")[0] for name in names(the.report["unconvertible"], what)]


def host_for(the, app):
    key = the.project.json("user", "add", f"{app}@example.org", "--apps", app)["authenticator"]
    return SimHost(the.project.url, key)


def test_a_host_with_no_venue_does_not_get_its_accounts(the):
    assert the.at_home.contact().xml.findtext("host_venue") == "none"


def test_superseded_versions_neither_stop_the_import_nor_come_back(the):
    assert lost(the, "versions") == ["broken 1.01 x86_64-pc-linux-gnu"]
    assert not host_for(the, "broken").contact(cpu=1).tasks


def test_a_job_for_one_version_never_runs_on_another(the):
    assert "to_100" in lost(the, "workunits")
    task, = host_for(the, "replaced").contact(cpu=4).tasks
    assert (task.job, task.version.number) == ("to_101", 101)


def test_no_job_gets_less_time_than_it_had(the):
    bounds = host_for(the, "slow").contact(cpu=4).texts("workunit/rsc_fpops_bound")
    assert len(bounds) == 3 and min(map(float, bounds)) >= 1e17


def test_an_app_gets_the_output_template_with_most_room(the):
    tasks = host_for(the, "growing").contact(cpu=4).tasks
    assert [float(task.outputs[0].info.findtext("max_nbytes")) for task in tasks] == [1e6] * 3


def test_a_lower_limit_on_outputs_is_named(the):
    assert names(the.report["changed"], "upload.max_size") == ["slow: out"]


def test_jobs_keep_the_constant_files_that_they_were_made_with(the):
    host = host_for(the, "tables")
    assert {task.job: host.download(task)["table"] for task in host.contact(cpu=4).tasks} == {
        "lookup0": b"table_1", "lookup1": b"table_0", "lookup2": b"table_1"}


def test_no_job_gets_a_weaker_quorum(the):
    assert the.project.sql("SELECT name FROM app WHERE adaptive") == [["adaptive"]]
    assert "by_sixty" in lost(the, "workunits")


def test_apps_without_work_are_kept_and_retired_ones_need_nothing(the):
    assert "apps" not in the.report["unconvertible"]
    assert names(the.report["to_do"], "templates") == ["tender app set idle ..."]
    assert "retired" not in str(the.report["to_do"])
