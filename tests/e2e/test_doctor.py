"""`tender doctor`: each test breaks one thing, and sees that alone reported."""

import contextlib
import email.utils
import http.server
import json
import os
import random
import ssl
import threading
import time

import pytest

from dbserver import make_certificate, make_server_certificate
from project import ROOT, free_port, is_alive, run_tender, wait_until


def faults(*args):
    """{"check: status"} for all that is not well, and the messages."""
    done = run_tender("doctor", "--json", *args, check=False)
    report = json.loads(done.stdout)
    found = [finding for finding in report["findings"] if finding["status"] != "ok"]
    assert all(finding["fix"] for finding in found)
    assert done.returncode == (not report["ok"]) == any(f["status"] == "failed" for f in found)
    return ({f"{finding['check']}: {finding['status']}" for finding in found},
            "\n".join(finding["message"] for finding in found))


class Front(http.server.BaseHTTPRequestHandler):
    """A stand-in for a project behind a web server, with the faults in server.plan."""

    protocol_version = "HTTP/1.1"

    def handle_expect_100(self):
        if int(self.headers["Content-Length"]) > self.server.plan.get("limit", 1e12):
            return self.send_error(413)
        return super().handle_expect_100()

    def date_time_string(self):
        return email.utils.formatdate(time.time() + self.server.plan.get("skew", 0), usegmt=True)

    def do_GET(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        answer = self.server.plan.get(self.path, {
            "/": "<!-- <scheduler>URLcgi</scheduler> -->\n",
            "/get_project_config.php": "<project_config><master_url>URL</master_url>",
            "/file_upload_handler": "<data_server_reply><status>0</status>",
        }.get(self.path, "<scheduler_reply>"))
        status, place = answer if isinstance(answer, tuple) else (200, "")
        body = b"" if place or status != 200 else answer.replace("URL", self.server.url).encode()
        with contextlib.suppress(OSError):
            self.send_response(status)
            self.send_header("Location", place)
            self.send_header("Content-Length", len(body))
            self.end_headers()
            self.wfile.write(body)

    do_POST = do_GET

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def front(plan, keys=None):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Front) as server:
        server.plan = plan
        server.url = f"http{'s' if keys else ''}://127.0.0.1:{server.server_port}/"
        if keys:
            tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
            tls.load_cert_chain(keys / "server.pem", keys / "server.key")
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server.url
        finally:
            server.shutdown()


LINK = '<link rel="boinc_scheduler" href="URLcgi">\n'


@pytest.mark.parametrize("plan, fault, cause", [
    ({}, None, ""),
    ({"/": LINK}, None, ""),
    ({"/": "<head> " + LINK}, None, ""),
    ({"/cgi": (301, "/new"), "/file_upload_handler": (308, "/up"), "/up": "<data_server_reply>"},
     None, ""),
    ({"/": (404, "")}, "master page: failed", "404"),
    ({"/": "  " + LINK}, "master page: failed", "no scheduler"),
    ({"/": "x" * 240 + "<scheduler>URLcgi</scheduler>"}, "master page: failed", "255 bytes"),
    ({"/": (301, "/")}, "redirect: failed", "redirects"),
    ({"/cgi": (302, "/new")}, "redirect: failed", "drops the request's body"),
    ({"/get_project_config.php": "File not found."}, "config: failed", "no <project_config>"),
    ({"/get_project_config.php": "<project_config><master_url>http://b.example/\x1b[2J<"},
     "config: warning", "b.example/?[2J"),
    ({"/cgi": (502, "")}, "scheduler: failed", "502"),
    ({"/cgi": "<html>"}, "scheduler: failed", "no <scheduler_reply>"),
    ({"/": "<scheduler>file:///dev/null</scheduler>"}, "connection: failed", "file"),
    ({"/file_upload_handler": (404, "")}, "upload: failed", "404"),
    ({"limit": 2**20}, "size: failed", "2 MB"),
    ({"limit": 10**8}, "size: warning", "128 MB"),
    ({"skew": -7200}, "clock: warning", "2 h"),
])
def test_from_outside(plan, fault, cause):
    with front(plan) as url:
        found, messages = faults(url)
    assert found == {fault} - {None} and cause in messages


def test_name_and_connection():
    # A label this long is refused before any resolver is asked.
    assert faults(f"http://{'a' * 64}.invalid/")[0] == {"name: failed"}
    assert faults(f"http://127.0.0.1:{free_port()}/")[0] == {"connection: failed"}
    assert "without a dot" in run_tender("doctor", "http://localhost/", check=False).stderr
    with front({}) as url:  # loopback, by an address that does not look it
        assert "tls: warning" in faults(url.replace("127.0.0.1", "0x7f.0.0.1"))[0]


def test_certificate(tmp_path):
    make_server_certificate(tmp_path, "127.0.0.1")
    with front({}, tmp_path) as url:
        assert faults(url, "--ca", tmp_path / "ca.pem")[0] == set()
        assert faults(url)[0] == {"tls: failed"}
    for address, fault in (("127.0.0.1", "tls: warning"), ("127.0.0.2", "tls: failed")):
        make_certificate(tmp_path, "server", "-days", "3",
                         "-addext", f"subjectAltName=IP:{address}")
        with front({}, tmp_path) as url:
            assert faults(url, "--ca", tmp_path / "server.pem")[0] == {fault}


@pytest.fixture(scope="module")
def patient(make_shared_project):
    project = make_shared_project(url_path="/science/")
    project.submit(project.add_app("plain"), 1)
    project.add_app("packed", platforms=())
    project.add_version("packed", options=["--gzip"], files=[
        project.write("big", bytes(1 << 20) + random.Random(1).randbytes(1 << 17))])
    return project


@contextlib.contextmanager
def changed(path, content=None, mode=None):
    before, status = path.read_bytes(), path.stat()
    path.write_bytes(before if content is None else content)
    path.chmod(status.st_mode if mode is None else mode)
    try:
        yield
    finally:
        path.write_bytes(before)
        path.chmod(status.st_mode)


def test_a_sound_project_passes_and_is_left_as_it_was(patient):
    report = patient.json("doctor")
    assert {finding["check"] for finding in report["findings"] if finding["status"] == "ok"} == {
        "settings", "parts", "disk", "modes", "jobs", "database", "master page", "config",
        "scheduler", "size", "upload", "downloads"}
    assert "Failures: 0. Warnings: 0." in patient.tender("doctor", patient.url).stdout
    assert patient.json("status")["hosts"] == 0


@pytest.mark.parametrize("pattern, change, fault, cause", [
    ("download/apps/*/plain*", {"content": b"other"}, "downloads: failed", "is not the file"),
    ("download/apps/*/plain*", {"content": b"x" * 10**6}, "downloads: failed", "is not the file"),
    ("download/apps/*/*.gz", {"content": b"junk"}, "downloads: failed", ".gz is not the file"),
    ("download/apps/*/plain*", {"mode": 0o200}, "downloads: failed", "403"),
    ("keys/code_sign_private", {"mode": 0o640}, "modes: failed", "code_sign_private"),
    ("tender.conf", {"content": b"[web]\nlisen = 1"}, "settings: failed", "did you mean"),
    ("tender.conf", {"content": b"[project]\nurl=http://a.b/"}, "settings: warning", "in force"),
    ("run/index.html", {"content": b"<scheduler>URL?old</scheduler>"}, "master page: failed",
     "names"),
])
def test_files(patient, pattern, change, fault, cause):
    if "content" in change:
        change = {"content": change["content"].replace(b"URL", patient.scheduler_url.encode())}
    path, = patient.dir.glob(pattern)
    with changed(path, **change):
        found, messages = faults("-C", patient.dir)
    assert found == {fault} and cause in messages


def test_signatures_disk_clock_jobs_and_schema(patient):
    def local(*args):
        return faults("-C", patient.dir, *args)[0]
    with changed(patient.dir / "keys" / "code_sign_public", (
            ROOT / "tests/data/released/keys/code_sign_public").read_bytes()):
        assert local() == {"signatures: failed"}
    assert local("--min-free", "9000T") == {"disk: failed"}

    os.utime(patient.dir / "run" / "tender.conf", (0, time.time() + 3600))
    assert local() == {"clock: warning"}
    patient.tender("reload")

    patient.tender("version", "deprecate", "plain", "1.00")
    assert local() == {"jobs: failed"}
    patient.tender("version", "restore", "plain", "1.00")

    patient.sql("UPDATE migration SET finished = 0 WHERE number = 2")
    found, messages = faults("-C", patient.dir)
    patient.sql("UPDATE migration SET finished = 1")
    assert "database: failed" in found and "tender migrate" in messages


def test_parts_that_have_stopped(patient):
    dead = [patient.kill(part) for part in ("supervisor", "scheduler", "upload")]
    wait_until(lambda: not any(map(is_alive, dead)))
    found, messages = faults("-C", patient.dir)
    assert found == {"parts: failed", "scheduler: failed", "upload: failed"}
    assert "supervisor does not run" in messages and "away or busy" in messages
