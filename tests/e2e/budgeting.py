"""A GPU app, and simulated hosts that run it as a feeder would under each CPU budget."""

import re

from project import PLATFORM
from simhost import Gpu, SimHost

START = 0.2
CLASS = """<plan_class>
<name>{name}</name><gpu_type>{gpu}</gpu_type><cpu_model_regex>^{app}$</cpu_model_regex>{more}
</plan_class>"""


class Fleet:
    """A new app whose GPU version only this fleet's hosts can run."""

    def __init__(self, project, jobs=200, more=f"<start_ncpus>{START}</start_ncpus>",
                 gpus=("nvidia",), options=()):
        self.project = project
        self.app = project.unique("fleet")
        spec = project.dir / "plan_class_spec.xml"
        classes = re.findall(r"<plan_class>\n<name>fleet.*?</plan_class>", spec.read_text(), re.S)
        classes += [CLASS.format(name=f"{self.app}_{gpu}", gpu=gpu, app=self.app, more=more)
                    for gpu in gpus]
        project.set_plan_classes("<plan_classes>\n" + "\n".join(classes) + "\n</plan_classes>\n")
        self.platforms = [f"{PLATFORM}__{self.app}_{gpu}" for gpu in gpus]
        project.add_app(self.app, *options, platforms=self.platforms)
        project.submit(self.app, jobs)

    def host(self, key=None, **description):
        description.setdefault("gpus", [Gpu()])
        return SimHost(self.project.url, key or self.project.add_user(), cpu_model=self.app,
                       **description)

    def report(self, *options):
        return self.project.json("budget", self.app, *options)

    def row(self, host):
        return self.report("--host", host.host_id)["hosts"][0]


def feeder(load, starved=1.0, starved_load=None, needs=1):
    """Gives (elapsed, cpu) for the cores that a task has free."""
    def times(cores):
        if cores >= needs:
            return 600, 600 * load
        return 600 * starved, 600 * starved * (starved_load or load / starved)
    return times


def in_force(host, task):
    return task.avg_ncpus if host.client.startswith("8.2") else task.version.avg_ncpus


def fill(host, depth, messages=None):
    for _ in range(2 * depth):
        if len(host.running) >= depth:
            return
        reply = host.contact(gpu=1)
        if messages is not None:
            messages += reply.messages
    assert len(host.running) >= depth, reply


def run(host, times, count, depth=1, messages=None, **how):
    """Runs tasks in the order received, and reports them all. Returns the value each ran under."""
    values = []
    for _ in range(count):
        fill(host, depth, messages)
        task = host.running[0]
        values.append(in_force(host, task))
        elapsed, cpu = times(int(values[-1] * host.gpus[0].count))
        host.finish(task, elapsed=elapsed, cpu=cpu, **how)
    host.contact()
    return values
