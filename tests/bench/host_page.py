"""Draws docs/host-page.png: a host's page after it has replayed one recorded H100 feeder."""

import base64
import contextlib
import csv
import random
import tempfile

from browser import Browser
from budgeting import run
from project import PLATFORM, ROOT, Project
from simhost import GB, Gpu, SimHost
from visitor import Visitor

PROFILE, PRIORITY, CORES = "heavy", "equal", 4
STRETCH = 400  # the recorded runs take under 2 s
SIGMA = 0.05  # of the jobs' sizes, which the server cannot see
TASKS = 40
WIDTH, SCALE = 1150, 0.8


def recorded_feeder(draw):
    with open(ROOT / "tests" / "data" / "feeder_sweep.csv") as sweep:
        rows = [row for row in csv.DictReader(sweep)
                if (row["profile"], row["priority"]) == (PROFILE, PRIORITY)]

    def times(free_cores):
        cpu_jobs = max(CORES - free_cores, min(int(row["cpu_jobs"]) for row in rows))
        row = draw.choice([row for row in rows if int(row["cpu_jobs"]) == cpu_jobs])
        size = STRETCH * draw.lognormvariate(0, SIGMA)
        return float(row["elapsed_s"]) * size, float(row["cpu_s"]) * size
    return times


def replay(project, owner):
    project.add_app("fold", "--title", "Fold", platforms=[PLATFORM + "__cuda"])
    project.submit("fold", 2 * TASKS)
    project.submit(project.add_app("dock"), 1, "--memory", "24G")
    host = SimHost(project.url, owner.key, name="workstation", cpus=CORES,
                   gpus=[Gpu(model="NVIDIA H100 80GB HBM3", memory=80.0 * GB)])
    run(host, recorded_feeder(random.Random(1)), TASKS)
    host.contact(cpu=1, gpu=1)
    return host


def photograph(owner, path):
    """Down to the end of the reasons for no work."""
    browser = Browser()
    try:
        browser.become(owner)
        browser.emulate((WIDTH, 2000))
        browser.open(path)
        last = browser.find(".cards").rect
        clip = {"x": 0, "y": 0, "width": WIDTH, "height": last["y"] + last["height"] + 20,
                "scale": SCALE}
        return base64.b64decode(
            browser.driver.execute_cdp_cmd("Page.captureScreenshot", {"clip": clip})["data"])
    finally:
        browser.driver.quit()


def main():
    with tempfile.TemporaryDirectory() as folder, contextlib.closing(
            Project(folder, settings={"project.name": "Example@home"})) as project:
        owner = Visitor(project.up()).sign_up()
        host = replay(project, owner)
        (ROOT / "docs" / "host-page.png").write_bytes(photograph(owner, f"hosts/{host.host_id}"))


if __name__ == "__main__":
    main()
