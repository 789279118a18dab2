"""`make demo`: a new project, and an unmodified BOINC client that does its jobs."""

import shutil
import signal
import sys
import textwrap
import time

from project import BUILD, Project, run_tender
from realclient import (RealClient, add_real_app, job_input, outputs_of, reported_load,
                        submit_real_jobs)

FOLDER = BUILD / "demo"
GPU_LOAD = 0.3
GPU_JOBS, CPU_JOBS = 5, 3
TIME_LIMIT = 240
STARTED = time.monotonic()


def say(text):
    print(f"[{time.monotonic() - STARTED:3.0f} s] {text}", flush=True)


class NarratedProject(Project):
    def tender(self, *args, **options):
        if args[0] in ("status", "down"):
            return super().tender(*args, **options)
        words = " ".join(map(str, args)).replace(f"{self.scratch}/", "")
        print(f"        $ tender {words}", flush=True)
        done = super().tender(*args, **options)
        if args[0] in ("budget", "audit"):
            print(textwrap.indent(done.stdout, " " * 8), end="", flush=True)
        return done


def clear_last_run():
    if (FOLDER / "project" / "keys").exists():
        run_tender("-C", FOLDER / "project", "down")
    shutil.rmtree(FOLDER, ignore_errors=True)


def add_work(project):
    """Returns the jobs' names."""
    say("Adding a CPU app and a GPU app, each with a signed version")
    add_real_app(project, "cpu_app")
    add_real_app(project, "gpu_app", ["cuda"])
    say(f"Submitting jobs with input files. The GPU app uses up to {GPU_LOAD} of a core; "
        "the server is not told")
    return (submit_real_jobs(project, "cpu_app", CPU_JOBS, "--seconds 3") +
            submit_real_jobs(project, "gpu_app", GPU_JOBS, f"--seconds 10 --load {GPU_LOAD}"))


def watch(project, client, names):
    """Tells what happens until all jobs are done. Returns each avg_ncpus that the client held."""
    events = ("CUDA: NVIDIA GPU", "Master file download succeeded",
              "Finished download of cpu_app", "Finished download of gpu_app",
              "Starting task", "Finished upload", "GPU tasks use")
    values, told, done = [], 0, 0
    while done < len(names):
        assert time.monotonic() - STARTED < TIME_LIMIT, "the jobs took too long"
        assert client.process.poll() is None, "the client stopped"
        time.sleep(0.5)
        lines = client.log().split("\n")[:-1]
        for line in lines[told:]:
            if "[cpu_sched]" not in line and any(event in line for event in events):
                say("client: " + line.partition("] ")[2].partition(" (driver")[0])
        told = len(lines)
        value = client.avg_ncpus("gpu_app", "cuda")
        if value is not None and values[-1:] != [value]:
            origin = ("its starting value" if not values else
                      "measured on this host" if value < 1 else "a trial of a whole core")
            say(f"*** The GPU version's avg_ncpus is {value:.2f}: {origin}")
            values.append(value)
        jobs = project.jobs()
        assert jobs["failed"] == 0, "a job failed"
        if jobs["done"] > done:
            done = jobs["done"]
            say(f"server: {done} of {len(names)} jobs are reported, checked and done")
    return values


def conclude(project, names, values):
    for name in names:
        assert [file.read_text() for file in outputs_of(project, name)] == \
            [job_input(name).upper()], f"the output of {name} is wrong"
    assert len(values) > 1, "avg_ncpus did not move"
    project.tender("budget")
    project.tender("audit")
    load = reported_load(project, "cuda")
    example = outputs_of(project, names[-1])[0]
    say(f"All {len(names)} outputs are right.")
    print(f"\n  avg_ncpus  {' -> '.join(f'{value:.2f}' for value in values)}"
          f"   (its tasks reported {load:.2f} s of CPU for each second)\n"
          f"  Outputs    {project.dir / 'results'}\n"
          f"  Example    {example.relative_to(project.dir)}: {example.read_text()}"
          f"  Logs       {project.dir / 'log'}, {FOLDER / 'client' / 'client.log'}\n")


def main():
    clear_last_run()
    say(f"Making a project in {FOLDER / 'project'}, with limits lowered for jobs of seconds")
    project = NarratedProject(FOLDER, profile=None, settings={
        "project.name": "Tender demo", "budget.min_task": 2, "scheduler.min_interval": 1,
        "scheduler.max_tasks_per_gpu": 2})
    try:
        say(f"Starting its MariaDB, nginx, feeder, scheduler and other services at {project.url}")
        project.up()
        names = add_work(project)
        say("Attaching Debian's boinc-client, with a stand-in GPU. It takes about 15 s to begin")
        with RealClient(project, cpus=2, gpus=1, folder=FOLDER / "client") as client:
            values = watch(project, client, names)
        conclude(project, names, values)
    finally:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        project.down()
        shutil.rmtree(project.scratch)
        say("Stopped the client and the project.")
    project.check_health()


if __name__ == "__main__":
    for stop in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, signal.default_int_handler)
    try:
        main()
    except KeyboardInterrupt:
        sys.exit(130)
    except AssertionError as failure:
        sys.exit(f"The demo failed: {failure}\nIts logs are under {FOLDER}.")
