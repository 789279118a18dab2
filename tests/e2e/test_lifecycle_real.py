"""Quorum 2 with unmodified clients."""

import pytest

from living import DONE
from realclient import RealClient, add_real_app, job_input, submit_real_jobs


@pytest.mark.slow
def test_the_client_with_a_wrong_output_loses(project):
    app = add_real_app(project, "sim", options=("--quorum", "2"))
    faulty, *sound = (RealClient(project, cpus=1, gpus=0) for _ in range(3))

    def marks():
        return project.sql("SELECT marks FROM job")[0][0]

    # A volunteer's app_config.xml adds to the command line, and so spoils the output. Attaching
    # empties the project's folder, so the file comes after that.
    with faulty:
        project.wait_until(lambda: "Scheduler request completed" in faulty.log(), timeout=90)
        (faulty.dir / "projects" / f"127.0.0.1_{project.port}" / "app_config.xml").write_text(
            f"<app_config><app_version><app_name>{app}</app_name><cmdline>--salt</cmdline>"
            "</app_version></app_config>")
        faulty.command("--read_cc_config")
        job, = submit_real_jobs(project, app, 1, "--seconds 1 --load 0.1")
        faulty.update()
        project.wait_until(lambda: marks() == "pp", timeout=90)
        with sound[0]:
            project.wait_until(lambda: marks() == "??p", timeout=120)
    with sound[1]:
        project.wait_until(lambda: project.number("SELECT state FROM job") == DONE, timeout=120)

    assert marks() == "ICV"
    assert (project.dir / "results" / job / "out").read_text() == job_input(job).upper()
    credited = project.sql("SELECT authenticator FROM account WHERE credit > 0")
    assert {key for key, in credited} == {client.key for client in sound}
    project.tender("audit")
