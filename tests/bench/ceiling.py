"""The ceiling: nginx in front of a FastCGI program that does nothing."""

import contextlib
import os
import socket
import subprocess

from hosts import Hosts
from project import free_port, wait_until
from session import PROGRAMS, system_program, work_folder

NGINX_CONF = """
daemon off;
{user}
pid nginx.pid;
error_log stderr error;
worker_processes 1;
events {{ worker_connections 4096; }}
http {{
    access_log off;
    keepalive_requests 100000;
    client_body_temp_path temp;
    fastcgi_temp_path temp;
    proxy_temp_path temp;
    scgi_temp_path temp;
    uwsgi_temp_path temp;
    server {{
        listen 127.0.0.1:{port};
        location / {{
            fastcgi_param CONTENT_LENGTH $content_length;
            fastcgi_pass unix:ceiling.sock;
        }}
    }}
}}
"""


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextlib.contextmanager
def running(command, folder):
    with subprocess.Popen(command, cwd=folder) as process:
        try:
            yield
        finally:
            process.terminate()


@contextlib.contextmanager
def ceiling_trial(options):
    """Gives a function that does one run. It is steadier than a real server, so runs are short."""
    def run():
        figures = hosts.phase(0, options.seconds / 2)
        return {**figures, "rate": figures["requests"] / figures["seconds"]}

    port = free_port()
    with work_folder(options) as folder:
        (folder / "nginx.conf").write_text(
            NGINX_CONF.format(port=port, user="" if os.geteuid() else "user root;"))
        nginx = [system_program("nginx"), "-p", folder, "-c", "nginx.conf", "-e", "stderr"]
        with running([PROGRAMS / "ceiling", "ceiling.sock"], folder), running(nginx, folder):
            wait_until(lambda: (folder / "ceiling.sock").exists() and is_listening(port))
            hosts = Hosts(folder, f"http://127.0.0.1:{port}/", ["0" * 32], options)
            with contextlib.closing(hosts):
                hosts.phase(0)
                yield run
