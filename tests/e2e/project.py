"""A real project for a test: its own folder, port, MariaDB, nginx and services."""

import configparser
import contextlib
import json
import os
import re
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import threading
import time
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = (ROOT / os.environ.get("TENDER_BUILD", "build")).resolve()
TENDER = BUILD / "bin" / "tender"
PLATFORM = "x86_64-pc-linux-gnu"
PARTS = ("mariadb", "nginx", "feeder", "scheduler", "lifecycle", "upload", "web")
SANITIZER_REPORT = re.compile(r"ERROR: \w+Sanitizer|WARNING: ThreadSanitizer|runtime error:")


def free_port():
    """One below those that the kernel hands out, so that no client takes it meanwhile."""
    while True:
        with socket.socket() as probe, contextlib.suppress(OSError):
            probe.bind(("127.0.0.1", 10000 + secrets.randbelow(22000)))
            return probe.getsockname()[1]


def wait_until(condition, timeout=30, what=None):
    """Returns the first true value of condition()."""
    deadline = time.monotonic() + timeout
    pause = 0.01
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited {timeout} s for {what or condition}"
        time.sleep(pause)
        pause = min(2 * pause, 0.25)
    return value


@contextlib.contextmanager
def repeating(action):
    """Keeps calling it, from before the block. Gives the list of what it returned, or raised."""
    outcomes, stop = [], threading.Event()

    def repeat():
        while not stop.wait(0.002):
            try:
                outcomes.append(action())
            except Exception as error:
                outcomes.append(error)
    thread = threading.Thread(target=repeat)
    thread.start()
    try:
        wait_until(lambda: outcomes)
        yield outcomes
    finally:
        stop.set()
        thread.join()


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


def run_tender(*args, input=None, check=True, program=TENDER, timeout=300, **options):
    """Returns the finished process, with text in .stdout and .stderr."""
    done = subprocess.run([program, *map(str, args)], input=input or "", capture_output=True,
                          encoding="utf-8", errors="surrogateescape", timeout=timeout, **options)
    assert not SANITIZER_REPORT.search(done.stderr), done.stderr
    assert done.returncode in ((0,) if check else (0, 1, 2)), \
        f"tender {' '.join(map(str, args))}: exit {done.returncode}\n{done.stdout}{done.stderr}"
    return done


class Project:
    """Made by `tender init` in folder/name, and down at first. `scratch` is for a test's files.

    settings is like {"scheduler.threads": 16}. With profile=None the defaults apply.
    With a `server` from dbserver.py it gets a database there, unless settings name one.
    """

    wait_until = staticmethod(wait_until)

    def __init__(self, folder, profile="replay", settings=None, url_path="/", name="project",
                 program=TENDER, server=None, scheme="http"):
        self.dir = Path(folder) / name
        # Not under pytest's private folder: the services may run as another user.
        self.scratch = Path(tempfile.mkdtemp(prefix="tender-test-"))
        self.scratch.chmod(0o777)
        self.program = program
        self.port = free_port()
        self.url = f"{scheme}://127.0.0.1:{self.port}{url_path}"
        self.scheduler_url = self.url + "cgi"
        self.upload_url = self.url + "file_upload_handler"
        self._excused = set()
        self._log_checked = {}
        self._serial = 0
        options = ["--profile", profile] if profile else []
        settings = settings or {}
        self.server = server
        if server and not {"database.socket", "database.host"} & set(settings):
            settings = {**server.settings(), **settings}
        self.database = settings.get("database.name", "tender")
        for key, value in settings.items():
            options += ["--set", f"{key}={value}"]
        run_tender("init", self.dir, "--url", self.url, *options, program=program)
        if password_file := settings.get("database.password_file"):
            os.chown(password_file, -1, (self.dir / "upload").stat().st_gid)

    def tender(self, *args, **options):
        """Runs a command, which must succeed unless check=False. input= is its standard input."""
        return run_tender("-C", self.dir, *args, program=self.program, **options)

    def json(self, *args, **options):
        return json.loads(self.tender(*args, "--json", **options).stdout)

    def refused(self, *args, **options):
        """Runs a command that must fail, and returns its message."""
        done = self.tender(*args, check=False, **options)
        assert done.returncode != 0, f"tender {args} should have failed:\n{done.stdout}"
        return done.stderr

    def up(self):
        self.tender("up")
        return self

    def down(self):
        self.tender("down")

    def client(self):
        """The command that opens the database, when run in the project's folder."""
        own = ["mariadb", "--no-defaults", "--socket=run/mariadb.sock"]
        return [*(self.server.client if self.server else own), self.database]

    def sql(self, statements):
        """The rows, as lists of strings, with None for NULL. The project must be up."""
        done = subprocess.run(
            [*self.client(), "--batch", "--binary-mode", "--skip-column-names",
             "--default-character-set=binary"],
            input=statements.encode(errors="surrogateescape"), cwd=self.dir, capture_output=True)
        assert done.returncode == 0, done.stderr
        escapes = {"n": "\n", "t": "\t", "0": "\0", "\\": "\\"}
        return [[None if cell == "NULL" else re.sub(r"\\(.)", lambda m: escapes[m[1]], cell)
                 for cell in line.split("\t")]
                for line in done.stdout.decode(errors="surrogateescape").split("\n")[:-1]]

    def number(self, query):
        """The one number that a query gives."""
        (value,), = self.sql(query)
        return int(value) if re.fullmatch(r"-?\d+", value) else float(value)

    def set(self, setting, value=None, reload=True):
        """set("budget.min_task", 1), or set({...}) for several."""
        conf = configparser.ConfigParser(interpolation=None)
        conf.read(self.dir / "tender.conf")
        for name, text in (setting if value is None else {setting: value}).items():
            section, key = name.split(".")
            conf[section][key] = str(text)
        with open(self.dir / "tender.conf", "w") as file:
            conf.write(file)
        return self.tender("reload") if reload else None

    def set_plan_classes(self, xml):
        (self.dir / "plan_class_spec.xml").write_text(xml)
        return self.tender("reload")

    def write(self, name, content):
        """Makes a file in scratch, and returns its path."""
        path = self.scratch / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def unique(self, prefix):
        self._serial += 1
        return f"{prefix}{self._serial}"

    def add_app(self, name=None, *options, platforms=(PLATFORM,)):
        """Adds an app, with a version 1.00 for each PLATFORM[__CLASS]. Returns its name."""
        name = name or self.unique("app")
        self.tender("app", "add", name, *options)
        for platform in platforms:
            self.add_version(name, platform)
        return name

    def add_version(self, app, platform=PLATFORM, number="1.00", files=(), options=()):
        """With no files, the main program is a few bytes that only a simulated host can run."""
        label = f"{app}_{number}_{platform}"
        files = files or [self.write(label, label)]
        return self.tender("version", "add", app, number, platform, *files, *options)

    def add_user(self, email=None):
        """Returns the authenticator."""
        email = email or self.unique("user") + "@example.org"
        return self.json("user", "add", email)["authenticator"]

    def submit(self, app, jobs, *options):
        """jobs is a list of dicts, or a count. Returns their names."""
        if isinstance(jobs, int):
            prefix = self.unique("job")
            jobs = [{"name": f"{prefix}-{i}"} for i in range(jobs)]
        lines = "".join(json.dumps(job, default=str) + "\n" for job in jobs)
        self.tender("submit", app, *options, "-", input=lines)
        return [job.get("name") for job in jobs]

    def jobs(self):
        """The counts: total, ready, running, done, failed."""
        return self.json("status")["jobs"]

    def pid(self, part):
        """From the part's pid file, or None."""
        try:
            return int((self.dir / "run" / f"{part}.pid").read_text())
        except FileNotFoundError:
            return None

    def kill(self, part, signal_number=signal.SIGKILL, wait=False):
        """Signals a part, whose death is then no failure. With wait, returns once all serve."""
        if part == "mariadb" and self.server:
            raise unittest.SkipTest("the database is not the project's own")
        pid = self.pid(part)
        self._excused.add(str(pid))
        os.kill(pid, signal_number)
        if wait:
            wait_until(lambda: self.pid(part) not in (pid, None), what=f"a new {part}")
            self.up()
        return pid

    def expect_deaths(self, part):
        """From now on this part may die unasked."""
        self._excused.add(part)

    def log(self, part):
        path = self.dir / "log" / f"{part}.log"
        return path.read_text(errors="replace") if path.exists() else ""

    def check_health(self):
        """Fails on a sanitizer report or a death that nobody asked for, since the last check."""
        faults = []
        for part in (*PARTS, "supervisor"):
            log = self.log(part)
            news = log[self._log_checked.get(part, 0):]
            self._log_checked[part] = len(log)
            if report := SANITIZER_REPORT.search(news):
                faults.append(f"{part}: {news[report.start():][:6000]}")
            if part == "supervisor":
                faults += [f"{death[0]}\n{self.log(death[1])[-2000:]}" for death in
                           re.finditer(r"(\w+) \(pid (\d+)\) (died|did not stop).*", news)
                           if not self._excused & {death[1], death[2]}]
        assert not faults, "\n".join(faults)

    def close(self):
        """Stops the project, and removes its database, which is large. The logs stay."""
        self.down()
        shutil.rmtree(self.dir / "db", ignore_errors=True)
        shutil.rmtree(self.scratch, ignore_errors=True)
        self.check_health()
