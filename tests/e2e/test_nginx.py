"""TLS, the URLs of a project that has moved, the request log, and a site for another nginx."""

import json
import os
import shutil
import socket
import ssl
import subprocess

import pytest

from dbserver import make_server_certificate, public_folder
from project import free_port, wait_until
from running import as_root, service_may
from simhost import SimHost
from visitor import fetch

NGINX = shutil.which("nginx", path=os.environ["PATH"] + ":/usr/sbin")


def requests_logged(project):
    return [json.loads(line) for line in project.log("requests").splitlines()]


def challenge(project):
    """Does what an ACME client does with a webroot, and returns the path that its CA fetches."""
    folder = project.dir / "html" / ".well-known" / "acme-challenge"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "token").write_text("proof")
    return "/.well-known/acme-challenge/token"


@pytest.fixture(scope="module")
def moved(make_shared_project, tmp_path_factory):
    """On https, with its scheduler, uploads and downloads on http at upstream's paths."""
    keys, plain = tmp_path_factory.mktemp("tls"), f"http://127.0.0.1:{free_port()}"
    project = make_shared_project(scheme="https", url_path="/peer/", settings={
        "web.tls_certificate": keys / "server.pem", "web.tls_key": keys / "server.key",
        "web.proxy": "127.0.0.1", "project.scheduler_url": plain + "/peer_cgi/cgi",
        "project.upload_url": plain + "/peer_cgi/file_upload_handler",
        "project.download_url": plain + "/files.d"})
    project.keys, project.plain, project.ca = keys, plain, keys / "ca.pem"
    project.before_certificate = fetch(plain + challenge(project))[2], project.tender("up").stderr
    make_server_certificate(keys, "127.0.0.1")
    project.tender("reload")
    return project


def test_a_challenge_is_served_before_there_is_a_certificate(moved):
    proof, warning = moved.before_certificate
    assert proof == "proof" and f"--webroot -w {moved.dir}/html" in warning
    assert fetch(moved.plain + challenge(moved))[::2] == (200, "proof")


def test_pages_are_served_only_by_tls(moved):
    assert f"<scheduler>{moved.plain}/peer_cgi/cgi<" in fetch(moved.url, ca=moved.ca)[2]
    for page in ("", "style.css", "lookup_account.php?email_addr=x"):
        status, headers, _ = fetch(f"{moved.plain}/peer/{page}")
        assert (status, headers["Location"]) == (301, moved.url + page)
    assert (moved.dir / "run" / "tls.pem").stat().st_mode & 0o027 == 0


@as_root
def test_no_service_but_nginx_can_read_the_key(moved):
    assert not service_may(moved, "cat run/tls.pem")
    assert service_may(moved, "for folder in download/0a stats; do echo plain > $folder/file; "
                              "done; ln -s . run/nothing; "
                              "ln -s ../../run/tls.pem download/0a/key; ln -s ../run stats/run")
    origin = moved.url.removesuffix("peer/")
    for path in ("peer/download/0a/key", "files.d/0a/key", "peer/stats/run/tls.pem", "tls.pem"):
        assert fetch(origin + path, ca=moved.ca)[0] in (403, 404), path
    (moved.dir / "download" / "admins").symlink_to("0a/file")
    for path in ("download/0a/file", "stats/file", "download/admins"):
        assert fetch(moved.url + path, ca=moved.ca)[2] == "plain\n", path


def test_reload_takes_a_renewed_certificate_and_refuses_a_broken_one(moved):
    nginx, old_key = moved.pid("nginx"), (moved.keys / "server.key").read_text()
    make_server_certificate(moved.keys, "127.0.0.1")
    for file in moved.keys.glob("server.*"):  # as a Windows editor saves them
        file.write_text(file.read_text().rstrip(), encoding="utf-8-sig", newline="\r\n")
    with pytest.raises(ssl.SSLCertVerificationError):
        fetch(moved.url, ca=moved.ca)
    moved.tender("reload")
    assert fetch(moved.url, ca=moved.ca)[0] == 200

    key = (moved.keys / "server.key").read_text()
    for text, cause in ((old_key, "is not the key of"), ("junk", "holds no key")):
        (moved.keys / "server.key").write_text(text)
        assert cause in moved.refused("reload")
    (moved.keys / "server.key").write_text(key)
    assert fetch(moved.url, ca=moved.ca)[0] == 200 and moved.pid("nginx") == nginx


def test_a_job_goes_through_the_old_urls(moved):
    template = ("<output_template><file_info><name><OUTFILE_0/></name><max_nbytes>1e6</max_nbytes>"
                "</file_info><result><file_ref><file_name><OUTFILE_0/></file_name>"
                "<open_name>out</open_name></file_ref></result></output_template>")
    moved.submit(moved.add_app(None, "--output-template", moved.write("out.xml", template)), 1)
    host = SimHost(moved.plain + "/peer_cgi/", moved.add_user())
    task, = host.contact(cpu=1).tasks
    program, = task.version.files
    assert program.info.findtext("download_url").startswith(moved.plain + "/files.d/")
    assert fetch(program.info.findtext("download_url"))[0] == 200
    host.finish(task, outputs={"out": b"x" * 200000})
    assert host.contact().acks == [task.name]
    wait_until(lambda: moved.jobs()["done"] == 1)
    assert fetch(moved.plain + "/files.d/.incoming/x")[0] == 404
    assert fetch(moved.plain + "/files.d/../tender.conf")[0] == 404


def test_urls_that_collide_are_refused(moved):
    moved.set("project.upload_url", moved.plain + "/peer/cgi", reload=False)
    assert "project.upload_url needs a path of its own" in moved.refused("reload")
    moved.set("project.upload_url", moved.plain + "/peer_cgi/file_upload_handler")


def test_each_request_is_one_line_of_json_without_its_query(moved):
    host = SimHost(moved.plain + "/peer/", moved.add_user())
    host.contact()
    assert "Log-Fields" not in fetch(moved.plain + "/peer/cgi", b"x")[1]
    for request in (b'GET /a"\\\xff\t HTTP/1.0\r\n\r\n', b"\x16\x03\x01junk\r\n\r\n", b"GET /\r\n",
                    b'GET /b",\\"x?SECRET HTTP/1.0\r\nReferer: /?SECRET\r\n\r\n'):
        with socket.create_connection(("127.0.0.1", int(moved.plain.split(":")[2]))) as raw:
            raw.sendall(request)
            raw.recv(1000)
    fetch(moved.url + "last.php?passwd_hash=SECRET", ca=moved.ca,
          headers={"X-Forwarded-For": "192.0.2.7"})
    last, = wait_until(lambda: [line for line in requests_logged(moved)
                                if line["path"] == "/peer/last.php"])
    assert {"time", "bytes", "seconds"} <= set(last)
    assert (last["address"], last["method"], last["status"]) == ("192.0.2.7", "GET", 404)
    assert [line["path"] for line in requests_logged(moved)
            if line.get("host") == host.host_id] == ["/peer/cgi"]
    assert not any("SECRET" in log.read_text(errors="replace") for log in moved.dir.glob("log/*"))
    assert all(json.loads(line)["message"] for line in moved.log("supervisor").splitlines())


def test_an_ipv6_network_counts_as_one_address(moved):
    def limited(address):
        return "Too many" in fetch(moved.plain + "/peer_cgi/cgi", b"x",
                                   {"X-Forwarded-For": address})[2]
    moved.set("web.requests_per_second", 1)
    try:
        wait_until(lambda: any(limited(f"2001:db8:a:a::{i:x}") for i in range(30)))
        assert not any(limited(f"2001:db8:b:{i:x}::1") for i in range(30))
        assert not any(limited(f"192.0.2.{i}") for i in range(30))
        wait_until(lambda: "too_frequent" in moved.log("requests"))
    finally:
        moved.set("web.requests_per_second", 0)


def test_reload_refuses_a_port_that_is_taken(moved):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        moved.set("project.download_url", f"http://127.0.0.1:{taken.getsockname()[1]}/",
                  reload=False)
        assert "Address already in use" in moved.refused("reload")
    moved.set("project.download_url", moved.plain + "/files.d")


def test_site_for_an_nginx_that_has_no_rights_in_the_project(make_project):
    front, inner = public_folder(), free_port()
    make_server_certificate(front, "127.0.0.1")
    project = make_project(scheme="https", url_path="/science/", settings={
        "web.listen": f"127.0.0.1:{inner}", "web.proxy": "127.0.0.1"})
    assert "certbot certonly" in project.refused("site")
    (front / "site.conf").write_text(project.tender(
        "site", "--certificate", front / "server.pem", "--key", front / "server.key").stdout)
    paths = "".join(f"{kind}_temp_path {kind};" for kind in
                    ("client_body", "fastcgi", "proxy", "scgi", "uwsgi"))
    (front / "nginx.conf").write_text(
        ("user www-data;" if os.geteuid() == 0 else "") +
        f"daemon off; pid pid; events {{}} http {{ {paths} access_log log; include site.conf; }}")
    with subprocess.Popen([NGINX, "-p", front, "-e", "stderr", "-c", "nginx.conf"]) as nginx:
        try:
            wait_until((front / "pid").exists)
            ca = front / "ca.pem"
            assert f"<scheduler>{project.url}cgi<" in fetch(project.url + "?SECRET", ca=ca)[2]
            assert "<scheduler_reply>" in fetch(project.scheduler_url, b"x" * 3000000, ca=ca)[2]
            assert fetch(f"https://127.0.0.1:{project.port}{challenge(project)}",
                         ca=ca)[2] == "proof"
        finally:
            nginx.terminate()
    assert "SECRET" not in (front / "log").read_text()
    shutil.rmtree(front)
