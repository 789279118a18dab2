"""Simulated hosts that keep a project under load, and their own record of what they were told."""

import itertools
import queue
import random
import threading
import time
import zlib
from collections import defaultdict
from concurrent.futures import Future
from xml.etree.ElementTree import ParseError

from simhost import SimHost

TASKS_AT_ONCE = 3
NO_ANSWER = (OSError, ParseError)


def output_of(task):
    """Replicas agree. Other outputs name their task, so a job that gets another copy's shows."""
    line = f"{task.job if task.app == 'pair' else task.name}\n".encode()
    dice = zlib.crc32(task.job.encode())
    return line * (1 if dice % 5 else dice % 200_000 // len(line) + 1)


class Ledger:
    """Nothing in here was read from the server's database or folders."""

    def __init__(self):
        self.lock = threading.Lock()
        self.machines = defaultdict(set)  # by task name: those that it was sent to
        self.uploads = {}  # by task name: the CRC of the output that was acknowledged
        self.reports = defaultdict(set)  # by task name: each one's stderr, up to the first ack
        self.acknowledged = set()
        self.last_served = 0  # when the newest request to be served had begun
        self.delays = []  # given with "project is down"
        self.unanswered = 0  # requests that no service of Tender's answered

    def note_reports(self, tasks):
        with self.lock:
            for task in tasks:
                if task.report and task.name not in self.acknowledged:
                    self.reports[task.name].add(task.report.partition("<stderr_out>")[2]
                                                .partition("</stderr_out>")[0])

    def note_reply(self, machine, began, reply):
        with self.lock:
            for name in reply.task_names:
                self.machines[name].add(machine)
            self.acknowledged.update(reply.acks)
            if reply.acks or reply.task_names or not reply.project_down:
                self.last_served = max(self.last_served, began)
            if reply.project_down:
                self.delays.append(reply.request_delay)
                self.unanswered += "not answering" in reply.message


class Volunteer(threading.Thread):
    """One machine on an account of its own. Unlike a client, it ignores the delays it is given."""

    serials = itertools.count()

    def __init__(self, project, ledger, seed, pause):
        super().__init__(daemon=True)
        self.ledger, self.pause = ledger, pause
        self.random = random.Random(seed)
        self.host = SimHost(project.url, project.add_user(), cpus=16, name=project.unique("host"))
        self.mishaps = queue.SimpleQueue()
        self.stopping = threading.Event()
        self.failure = None
        self.start()

    def run(self):
        try:
            while not self.stopping.wait(self.pause):
                if not self.mishaps.empty():
                    mishap, done = self.mishaps.get()
                    done.set_result(mishap(self))
                self.work(self.host, share=0.7)
                self.contact(self.host)
        except Exception as failure:
            self.failure = failure
        finally:
            self.host.close()

    def suffer(self, mishap):
        """Has this thread call mishap(self) between two requests. Returns a Future."""
        done = Future()
        self.mishaps.put((mishap, done))
        return done

    def work(self, host, share=1):
        for task in host.running:
            if self.random.random() < share and self.upload(host, task):
                host.finish(task, outputs={}, elapsed=1, stderr=f"run {next(self.serials)} <&")

    def upload(self, host, task):
        data = output_of(task)
        try:
            answer = host.upload(task.outputs[0], data)
        except NO_ANSWER:
            self.ledger.unanswered += 1
            return False
        assert answer.status != -1, f"{task.name}: {answer}"
        self.ledger.unanswered += "away" in answer.message
        if answer.status == 0:
            self.ledger.uploads[task.name] = zlib.crc32(data)
        return answer.status == 0

    def contact(self, host, wanted=None, sends=1, heard=True):
        """Sends one request, `sends` times. Returns whether it was served."""
        wanted = max(TASKS_AT_ONCE - len(host.running), 0) if wanted is None else wanted
        body = host.request(cpu=wanted)
        host.rpc_seqno += 1
        self.ledger.note_reports(host.tasks.values())
        served = False
        for _ in range(sends):
            began = time.monotonic()
            try:
                reply = host.post(body)
            except NO_ANSWER:
                self.ledger.unanswered += 1
                continue
            self.ledger.note_reply(host.name, began, reply)
            served |= not reply.project_down
            if heard and not reply.project_down:
                host.apply(reply)
        return served

    def insist(self, host, **how):
        while not self.contact(host, **how) and not self.stopping.wait(self.pause):
            pass

    # Mishaps

    def drop_reply(self):
        self.work(self.host)
        self.insist(self.host, heard=False)

    def repeat_request(self):
        self.work(self.host)
        self.insist(self.host, sends=2)

    def repeat_reply(self):
        """As from a cache: the host gets one reply twice."""
        self.work(self.host)
        apply = self.host.apply
        self.host.apply = lambda reply: (apply(reply), apply(reply))
        self.insist(self.host)
        del self.host.apply

    def earlier_self(self):
        """Returns a copy of the host from two requests ago, which holds tasks that it holds."""
        self.insist(self.host)
        earlier = self.host.clone()
        for _ in range(2):
            self.insist(self.host, wanted=1)
        return earlier

    def restore(self):
        earlier = self.earlier_self()
        self.host.close()
        self.host = earlier

    def clone(self):
        clone = self.earlier_self()
        clone.name += f"-clone{next(self.serials)}"
        self.insist(clone, wanted=2)
        assert clone.host_id != self.host.host_id, "a clone was taken for the original"
        while clone.tasks and not self.stopping.is_set():
            self.work(clone)
            self.contact(clone, wanted=0)
        clone.close()
