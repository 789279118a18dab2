"""Simulated hosts: a running load generator."""

import json
import select
import subprocess

from project import ROOT
from session import PROGRAMS, require


class Hosts:
    """`lines` are those of its hosts file; see `load --help`."""

    def __init__(self, folder, url, lines, options, most_jobs=0, gpu=False):
        (folder / "hosts").write_text("\n".join(lines))
        self.count = max(options.hosts, len(lines))
        self.acknowledged = 0
        self.watch = None  # called every second during a phase
        self.process = subprocess.Popen(
            [PROGRAMS / "load", url, folder / "hosts", f"--hosts={self.count}",
             f"--connections={options.connections}", f"--most-jobs={most_jobs}", *["--gpu"] * gpu],
            cwd=ROOT, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def phase(self, jobs, seconds=0, tasks=0):
        """With neither seconds nor tasks, one request from each host. Returns the figures."""
        print(jobs, seconds, tasks, file=self.process.stdin, flush=True)
        while self.watch and not select.select([self.process.stdout], [], [], 1)[0]:
            self.watch()
        line = self.process.stdout.readline()
        require(line, "the load generator stopped")
        figures = json.loads(line)
        self.acknowledged += figures["acknowledged"]
        return figures

    def attach(self):
        figures = self.phase(0)
        require(figures["attached"] == self.count, f"not every host was let in: {figures}")

    def close(self):
        with self.process:
            self.process.terminate()
