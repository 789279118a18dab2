"""Debian's unmodified client against a project with default settings, but for short tasks."""

import pytest

from realclient import (RealClient, add_real_app, job_input, outputs_of, reported_load,
                        submit_real_jobs)


@pytest.mark.slow
def test_client_runs_signed_cpu_and_gpu_apps_and_gets_a_measured_avg_ncpus(make_project):
    project = make_project(profile=None, url_path="/science/", settings={
        "budget.min_task": 2, "scheduler.min_interval": 1, "scheduler.max_tasks_per_gpu": 2})
    add_real_app(project, "cpu_app")
    add_real_app(project, "gpu_app", ["cuda"])
    names = (submit_real_jobs(project, "cpu_app", 2, "--seconds 1") +
             submit_real_jobs(project, "gpu_app", 3, "--seconds 4 --load 0.3"))

    with RealClient(project, cpus=2, gpus=1) as client:
        first = project.wait_until(lambda: client.avg_ncpus("gpu_app", "cuda"), timeout=60)
        project.wait_until(lambda: client.running(gpu=True) == 1, timeout=60)
        project.wait_until(lambda: project.jobs()["done"] == len(names), timeout=180)
        last = client.avg_ncpus("gpu_app", "cuda")

    assert first == 1
    assert last == pytest.approx(reported_load(project, "cuda"), abs=0.1)
    for name in names:
        assert [file.read_text() for file in outputs_of(project, name)] == [job_input(name).upper()]
    project.tender("audit")
