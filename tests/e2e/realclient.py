"""Debian's unmodified BOINC client, on loopback, with stand-in GPUs.

    add_real_app(project, "sim", ["", "cuda"])
    submit_real_jobs(project, "sim", 4, "--seconds 5 --load 0.3")   # see tests/demo/app.c
    with RealClient(project, cpus=2, gpus=1) as client:
        project.wait_until(lambda: client.running(gpu=True) == 1, timeout=90)

Any number of clients can run at once.
"""

import contextlib
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

from project import BUILD, PLATFORM, wait_until

PROGRAMS = BUILD / "tests" / "demo"

INPUT_TEMPLATE = """<input_template>
<file_info/>
<workunit><file_ref><open_name>in</open_name></file_ref></workunit>
</input_template>
"""
OUTPUT_TEMPLATE = """<output_template>
<file_info>
<name><OUTFILE_0/></name><max_nbytes>1e7</max_nbytes><url><UPLOAD_URL/></url>
</file_info>
<result><file_ref><file_name><OUTFILE_0/></file_name><open_name>out</open_name></file_ref></result>
</output_template>
"""
CONFIG = """<cc_config>
<log_flags><sched_op_debug>1</sched_op_debug><cpu_sched>1</cpu_sched></log_flags>
<options>
<ncpus>{cpus}</ncpus>
<dont_contact_ref_site>1</dont_contact_ref_site>
<report_results_immediately>1</report_results_immediately>
<no_opencl>1</no_opencl>
</options>
</cc_config>
"""
PREFERENCES = """<global_preferences>
<run_on_batteries>1</run_on_batteries>
<run_if_user_active>1</run_if_user_active>
<run_gpu_if_user_active>1</run_gpu_if_user_active>
<suspend_cpu_usage>0</suspend_cpu_usage>
<disk_min_free_gb>0.1</disk_min_free_gb>
<disk_max_used_pct>100</disk_max_used_pct>
<work_buf_min_days>{buffer_days}</work_buf_min_days>
<work_buf_additional_days>0</work_buf_additional_days>
</global_preferences>
"""


def add_real_app(project, name, plan_classes=("",), options=()):
    """An app with one input and one output, and a signed version for each plan class."""
    project.tender("app", "add", name, *options,
                   "--input-template", project.write("input.xml", INPUT_TEMPLATE),
                   "--output-template", project.write("output.xml", OUTPUT_TEMPLATE))
    for plan_class in plan_classes:
        platform = f"{PLATFORM}__{plan_class}" if plan_class else PLATFORM
        program = shutil.copy(PROGRAMS / "app", project.scratch / f"{name}_{plan_class or 'cpu'}")
        project.add_version(name, platform, files=[program])
    return name


def job_input(name):
    return f"the input of {name}\n"


def submit_real_jobs(project, app, count, args, *options):
    """Returns the jobs' names. Each one's output is job_input(name) in capitals."""
    names = [project.unique(f"{app}-") for _ in range(count)]
    jobs = [{"name": name, "args": args, "inputs": [project.write(f"{name}.in", job_input(name))]}
            for name in names]
    return project.submit(app, jobs, "--fpops", "1e10", "--memory", "64M", *options)


def outputs_of(project, job):
    """The job's files in the results folder."""
    return [file for place in (project.dir / "results").rglob(job)
            for file in (sorted(place.iterdir()) if place.is_dir() else [place])]


def reported_load(project, plan_class):
    """CPU time over elapsed time, in all results of this class."""
    return project.number("SELECT SUM(cpu_seconds) / SUM(elapsed_seconds) FROM result JOIN version"
                          f" ON version.id = version_id WHERE plan_class = '{plan_class}'")


def tag(xml, name, default=""):
    found = re.search(rf"<{name}>(.*?)</{name}>", xml, re.S)
    return found[1].strip() if found else default


class RealClient:
    """Attaches with this key, or with a new account's. Use it in a `with` statement."""

    lowers_priority = False  # of its tasks, as on a volunteer's computer

    def __init__(self, project, key=None, cpus=2, gpus=1, buffer_seconds=0, folder=None):
        self.project = project
        self.key = key or project.add_user()
        self.gpus = gpus
        self.dir = Path(folder or project.scratch / project.unique("client"))
        self.dir.mkdir(parents=True)
        (self.dir / "cc_config.xml").write_text(CONFIG.format(cpus=cpus))
        (self.dir / "global_prefs_override.xml").write_text(
            PREFERENCES.format(buffer_days=buffer_seconds / 86400))
        self.process = None

    def __enter__(self):
        return self.start()

    def __exit__(self, failure, *_):
        self.stop()
        if failure is AssertionError:
            print(f"The end of {self.dir}/client.log:\n{self.log()[-6000:]}")

    def environment(self):
        return {"PATH": os.environ["PATH"], "LD_LIBRARY_PATH": str(PROGRAMS),
                "STAND_IN_GPUS": str(self.gpus)}

    def start(self):
        attached = any(self.dir.glob("account_*.xml"))
        with open(self.dir / "client.log", "ab") as log:
            # setpriv has the client stop even if this process is killed.
            self.process = subprocess.Popen(
                ["setpriv", "--pdeathsig", "TERM", "boinc", "--dir", self.dir,
                 "--allow_multiple_clients", "--no_info_fetch", "--skip_cpu_benchmarks",
                 "--gui_rpc_unix_domain",
                 *([] if self.lowers_priority else ["--no_priority_change"]),
                 *([] if self.gpus else ["--no_gpus"]),
                 *([] if attached else ["--attach_project", self.project.url, self.key])],
                cwd=self.dir, env=self.environment(), stdin=subprocess.DEVNULL, stdout=log,
                stderr=log, start_new_session=True)
        return self

    def stop(self):
        """Also ends its tasks. start() carries on from here."""
        if self.process.returncode is not None:
            return
        os.kill(self.process.pid, signal.SIGTERM)
        # The client is reaped last, so that until then its group's number stays its own.
        with contextlib.suppress(AssertionError):
            wait_until(lambda: os.waitid(os.P_PID, self.process.pid,
                                         os.WEXITED | os.WNOHANG | os.WNOWAIT), timeout=20)
        os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def log(self):
        return (self.dir / "client.log").read_text(errors="replace")

    def command(self, *args):
        """What boinccmd prints, or "" while the client is still starting."""
        done = subprocess.run(["boinccmd", "--unix_domain", *args], cwd=self.dir, text=True,
                              capture_output=True, timeout=60)
        return done.stdout if done.returncode == 0 else ""

    def update(self):
        """Presses the volunteer's Update button."""
        self.command("--project", self.project.url, "update")

    def tasks(self):
        """A dict for each, with keys such as "WU name", "active_task_state" and "resources"."""
        return [dict(re.findall(r"^ +([^:\n]+): (.*)$", block, re.M))
                for block in re.split(r"^\d+\) -+$", self.command("--get_tasks"), flags=re.M)[1:]]

    def running(self, gpu=None):
        """How many tasks are computing: all, or only those with or without a GPU."""
        return sum(task.get("active_task_state") == "EXECUTING" and
                   gpu in (None, "GPU" in task.get("resources", "")) for task in self.tasks())

    def avg_ncpus(self, app, plan_class):
        """What the client now holds for this version, or None."""
        state = self.dir / "client_state.xml"
        with contextlib.suppress(FileNotFoundError):
            for version in re.findall(r"<app_version>.*?</app_version>",
                                      state.read_text(errors="replace"), re.S):
                if (tag(version, "app_name"), tag(version, "plan_class")) == (app, plan_class):
                    return float(tag(version, "avg_ncpus"))
        return None
