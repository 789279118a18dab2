"""Projects that are large in one direction each."""

import random

from project import PLATFORM
from session import changed, require
from simhost import SimHost
from small import APP, SmallProject

COPIES_AT_ONCE = 100_000


def copy_row(project, table, where, first, last, **values):
    """Copies a row for each `seq` from first to last, with these SQL values in place of its own."""
    columns = [row[0] for row in project.sql(f"SHOW COLUMNS FROM {table}")
               if "GENERATED" not in row[5]]
    cells = ", ".join(values.get(column, f"`{column}`") for column in columns)
    for low in range(first, last + 1, COPIES_AT_ONCE):
        project.sql(f"INSERT INTO {table} (`{'`, `'.join(columns)}`) SELECT {cells} "
                    f"FROM (SELECT * FROM {table} WHERE {where} LIMIT 1) model, "
                    f"seq_{low}_to_{min(low + COPIES_AT_ONCE - 1, last)}")


def copy_hosts(project, model, hosts):
    """Adds copies of a host that has done work, up to so many, and an account for every four."""
    owner = project.number(f"SELECT account_id FROM host WHERE id = {model}")
    first_account = project.number("SELECT MAX(id) + 1 FROM account")
    accounts = hosts // 4 + 1
    copy_row(project, "account", f"id = {owner}", first_account, first_account + accounts - 1,
             id="seq", email="CONCAT('copy', seq, '@example.org')", authenticator="MD5(seq)")
    span = project.number("SELECT MAX(id) + 1 FROM host"), hosts
    account = f"{first_account} + seq * 7919 MOD {accounts}"
    copy_row(project, "host", f"id = {model}", *span, id="seq", account_id=account)
    for table in "host_profile", "host_version", "host_credit":
        copy_row(project, table, f"host_id = {model}", *span, host_id="seq", account_id=account,
                 cpid="MD5(seq)", domain_name="CONCAT('host', seq)")
    require(project.json("status")["hosts"] == hosts, "the hosts were not all made")


def add_many_apps(project, count):
    """Each has ten versions, of which the hosts can run two."""
    platforms = [platform + plan_class for platform in (PLATFORM, "windows_x86_64")
                 for plan_class in ("", "__cuda", "__opencl_nvidia", "__opencl_ati",
                                    "__opencl_intel_gpu")]
    for i in range(count):
        project.add_app(f"{APP}{i}", platforms=platforms)


class LongQueue(SmallProject):
    title = "10 million queued jobs"

    def grow(self):
        for _ in range(10):
            self.submit(self.sized(1_000_000))


class ManyHosts(SmallProject):
    """A random tenth of them hold a task and call in turn, so a run seldom sees one twice."""

    title = "1 million known hosts"

    def grow(self):
        self.submit(1)
        model = SimHost(self.url, self.keys[0])
        model.contact(cpu=1)
        model.finish_all()
        model.contact()
        self.project.wait_until(lambda: self.count()["done"])
        self.known = max(self.sized(1_000_000), 2 * self.options.hosts)
        copy_hosts(self.project, model.host_id, self.known)

    def host_lines(self):
        ids = random.Random(1).sample(range(1, self.known + 1),
                                      max(self.known // 10, self.options.hosts))
        rows = self.project.sql(
            "SELECT host.id, CONCAT_WS(' ', authenticator, host.id, rpc_seqno + 1) FROM host "
            f"JOIN account ON account.id = account_id WHERE host.id IN ({str(ids)[1:-1]})")
        lines = {int(host): line for host, line in rows}
        return [lines[host] for host in ids]


class ManyApps(SmallProject):
    title = "50 apps with 500 versions"
    targets = [[f"{APP}{i}"] for i in range(50)]

    def add_apps(self):
        add_many_apps(self.project, len(self.targets))


class ManySubmitters(SmallProject):
    title = "200 submitters"
    targets = [[APP, "--submitter", f"lab{i}", "--batch", f"batch{i}"] for i in range(200)]


class Misfits(SmallProject):
    """Each job that fits comes after 99 in the same batch that need too much memory or disk."""

    title = "99% of jobs do not fit"
    pieces = 3
    targets = [[APP, "--batch", "mixed"]]
    # The hosts offer 113 GB of memory and 64 GB of disk.
    NEEDS = ['"memory": "120G"', '"memory": "200G"', '"memory": "1T"', '"disk": "70G"',
             '"disk": "500G"']
    misfits = 0

    def job_lines(self, count):
        wanted = max(99 * (self.count()["ready"] + count) - self.misfits, 0)
        each = -(-wanted // count)
        self.misfits += each * count
        for line in super().job_lines(count):
            name = line.split('"')[3]
            for i in range(each):
                yield f'{{"name": "{name}_{i}", {self.NEEDS[i % len(self.NEEDS)]}}}\n'
            yield line

    def count(self):
        counts = super().count()
        return {**counts, "ready": counts["ready"] - self.misfits}


class ManyConnections(SmallProject):
    title = "512 connections"

    def __init__(self, folder, options, case):
        super().__init__(folder, changed(options, connections=512, hosts=max(options.hosts, 512)),
                         case)


LARGE = {"queue": LongQueue, "hosts": ManyHosts, "apps": ManyApps, "submitters": ManySubmitters,
         "misfits": Misfits, "connections": ManyConnections}
