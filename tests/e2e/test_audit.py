"""`tender audit` finds each invariant that is really broken, and no other."""

import json
import signal

import pytest

from living import OPEN, Study


@pytest.fixture(scope="module")
def scene(shared_project):
    """Jobs 1 to 4 of quorum 2: done, with one result, on two hosts, and queued."""
    study = Study(shared_project, "--quorum", "2", inputs=True)
    a, b = study.host(), study.host()

    def submit(job):
        study.submit([{"name": job, "inputs": [shared_project.write(job, job)]}])
    submit("done")
    study.run(a)
    study.run(b)
    submit("half")
    study.run(a)
    study.take(b)
    submit("out")
    study.take(a)
    study.take(b)
    submit("queued")
    assert study.job("half") == (OPEN, "?p")
    shared_project.wait_until(lambda: len(list(shared_project.dir.glob("upload/*/out_*"))) == 1)
    shared_project.kill("lifecycle", signal.SIGSTOP)
    yield shared_project
    shared_project.kill("lifecycle", signal.SIGCONT)


def broken(project):
    done = project.tender("audit", "--json", check=False)
    names = {breach["name"] for breach in json.loads(done.stdout)["broken"]}
    assert done.returncode == bool(names)
    return names


def test_a_sound_project_passes(scene):
    assert scene.tender("audit").stdout == "All 14 invariants hold for 4 jobs.\n"


@pytest.mark.parametrize("invariant, table, damage", [
    ("copy_in_one_place", "ready", "DELETE FROM ready"),
    ("copy_in_one_place", "ready", "INSERT INTO ready SELECT queue_id, 3000 FROM ready"),
    ("copy_in_one_place", "task", "UPDATE task SET flags = 1 WHERE id = 3000"),
    ("rows_have_a_job", "ready", "INSERT INTO ready SELECT queue_id, 9000 FROM ready"),
    ("rows_have_a_job", "ready", "INSERT INTO ready SELECT queue_id, 4001 FROM ready"),
    ("rows_have_a_job", "ready", "INSERT INTO ready VALUES (99, 4000)"),
    ("result_is_judged", "job", "UPDATE job SET marks = 'pp' WHERE id = 2"),
    ("job_can_progress", "job", "UPDATE job SET marks = 's' WHERE id = 4"),
    ("one_canonical", "job", "UPDATE job SET marks = 'CC' WHERE id = 1"),
    ("one_canonical", "job", "UPDATE job SET marks = 'VV' WHERE id = 1"),
    ("ended_job_is_stopped", "replica", "INSERT INTO replica VALUES (1, 1)"),
    ("deadline_is_watched", "host", "UPDATE host SET check_time = 0"),
    ("replicas_are_apart", "task", "UPDATE task SET account_id = 1"),
    ("batch_counts", "batch", "UPDATE batch SET done = 2"),
    ("input_uses", "input_file", "UPDATE input_file SET uses = 2 WHERE uses = 1"),
    ("input_uses", "input_file", "DELETE FROM input_file"),
])
def test_damaged_rows(scene, invariant, table, damage):
    scene.sql(f"CREATE TABLE saved AS SELECT * FROM {table}; {damage}")
    try:
        assert broken(scene) == {invariant}
    finally:
        scene.sql(f"DELETE FROM {table}; INSERT INTO {table} SELECT * FROM saved; DROP TABLE saved")


@pytest.mark.parametrize("invariant, query", [
    ("input_files", "SELECT CONCAT('download/*/', name) FROM input_file WHERE uses > 0"),
    ("app_files", "SELECT CONCAT('download/', path) FROM version_file"),
    ("uploads_are_kept", "SELECT 'upload/*/out_2000_*'"),
    ("results_are_whole", "SELECT 'results/done/out'"),
])
def test_missing_files(scene, invariant, query):
    file, = scene.dir.glob(scene.sql(query)[0][0])
    aside = file.rename(scene.scratch / "aside")
    try:
        assert broken(scene) == {invariant}
        assert file.name in scene.tender("audit", check=False).stdout
    finally:
        aside.rename(file)


def test_the_admin_may_take_a_jobs_folder(scene):
    aside = (scene.dir / "results" / "done").rename(scene.scratch / "taken")
    assert scene.json("audit")["results_taken"] == 1
    aside.rename(scene.dir / "results" / "done")
