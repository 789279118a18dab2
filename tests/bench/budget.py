"""`make bench-budget`: makes a project, and has budget_replay run against it with these options."""

import csv
import subprocess
import sys
import tempfile

from project import BUILD, PLATFORM, ROOT, Project

REPLAY = BUILD / "tests" / "bench" / "budget_replay"
ACCOUNTS = 3  # so that each host of a profile has its own
CLASS = """<plan_class>
<name>cuda_{0}</name><gpu_type>nvidia</gpu_type><cuda/><cpu_model_regex>^{0}$</cpu_model_regex>
</plan_class>
"""


def replay(project, *options):
    """Prepares a project that is up. Returns the exit status of the replay, which prints."""
    with open(ROOT / "tests" / "data" / "feeder_sweep.csv") as sweep:
        profiles = sorted({row["profile"] for row in csv.DictReader(sweep)})
    project.set_plan_classes(
        f"<plan_classes>\n{''.join(map(CLASS.format, profiles))}</plan_classes>\n")
    project.add_app("replay", platforms=[f"{PLATFORM}__cuda_{profile}" for profile in profiles])
    project.submit("replay", int(subprocess.check_output([REPLAY, "--count-tasks", *options])))
    keys = [project.add_user() for _ in range(ACCOUNTS)]
    return subprocess.run([REPLAY, *options, project.scheduler_url, *keys], cwd=ROOT).returncode


def main():
    with tempfile.TemporaryDirectory(prefix="tender-bench-") as folder:
        project = Project(folder)
        try:
            return replay(project.up(), *sys.argv[1:])
        finally:
            project.close()


if __name__ == "__main__":
    sys.exit(main())
