"""Another BOINC server, driven through a program. README.md describes the verbs."""

import json
import subprocess
import time


class Peer:
    """Has the methods of small.SmallProject that trials call."""

    gpu = False
    pieces = 1

    def __init__(self, folder, options, case):
        self.folder, self.options, self.case = folder, options, case

    def call(self, verb, *args):
        return subprocess.check_output([self.options.peer, verb, self.folder, *map(str, args)],
                                       text=True)

    def start(self):
        self.url, *self.keys = self.call(
            "start", self.case.quorum, self.case.tasks, self.options.accounts).split()

    def host_lines(self):
        return self.keys

    def resume(self, work):
        self.call("resume", work)

    def pause(self):
        self.call("pause")

    def submit(self, count):
        start = time.monotonic()
        self.call("submit", count)
        return time.monotonic() - start

    def count(self):
        return json.loads(self.call("count"))

    def stop(self):
        self.call("stop")
