"""A database server that no project owns: MySQL if TENDER_MYSQL names its prefix, else MariaDB."""

import os
import secrets
import shutil
import subprocess
import tempfile
from pathlib import Path

from project import ROOT, free_port, wait_until

MYSQL = os.environ.get("TENDER_MYSQL")
MARIADBD = shutil.which("mariadbd", path=os.environ["PATH"] + ":/usr/sbin")


def run(*command, **options):
    done = subprocess.run([*map(str, command)], capture_output=True, text=True, **options)
    assert done.returncode == 0, f"{command}\n{done.stdout}{done.stderr}"
    return done.stdout


def public_folder():
    """One that the services can enter, whichever user they run as."""
    folder = Path(tempfile.mkdtemp(prefix="tender-test-"))
    folder.chmod(0o755)
    return folder


def make_certificate(folder, name, *options):
    run("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
        "-subj", f"/CN={name}", "-keyout", f"{name}.key", "-out", f"{name}.pem", *options,
        cwd=folder)
    return folder / f"{name}.pem"


def make_server_certificate(folder, *addresses):
    """Makes ca.pem, and server.pem and server.key for these IP addresses."""
    make_certificate(folder, "ca")
    make_certificate(folder, "server", "-CA", "ca.pem", "-CAkey", "ca.key",
                     "-addext", "basicConstraints=CA:FALSE", "-addext",
                     "subjectAltName=" + ",".join(f"IP:{address}" for address in addresses))


def install_mariadb(data, *options):
    run("mariadb-install-db", "--no-defaults", f"--datadir={data}", "--skip-test-db",
        "--auth-root-authentication-method=normal", "--skip-name-resolve",
        "--innodb-log-file-size=32M", *options)


class Server:
    """A server's process, and its administrator's way in."""

    def __init__(self, folder):
        self.dir = folder
        self.socket = folder / "socket"
        self.process = None
        self.client = ["mariadb", "--no-defaults", f"--socket={self.socket}", "--user=root"]

    def launch(self, *command):
        with open(self.dir / "server.log", "a") as log:
            self.process = subprocess.Popen(
                [*command, f"--datadir={self.dir}/data", f"--socket={self.socket}",
                 f"--pid-file={self.dir}/data/pid", "--skip-name-resolve"],
                stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True)

    def answers(self, query="SELECT 1"):
        """What a query prints, or "" if it fails."""
        assert self.process.poll() is None, (self.dir / "server.log").read_text()[-5000:]
        return subprocess.run([*self.client, "--connect-timeout=2", "-Ne", query],
                              capture_output=True, text=True).stdout

    def sql(self, statements):
        return run(*self.client, "-N", input=statements)

    def kill(self):
        if self.process and self.process.poll() is None:
            os.killpg(self.process.pid, 9)
            self.process.wait()

    def add_database(self, by_socket=False):
        """Runs deploy/grants.sql for a new name, and returns the settings that say who logs in."""
        name, password = "t" + secrets.token_hex(4), secrets.token_urlsafe()
        grants = (ROOT / "deploy" / "grants.sql").read_text()
        if by_socket:
            grants = grants.replace("'%'", "'localhost'").replace(" REQUIRE SSL", "")
        self.sql(grants.replace("tender", name).replace("CHOOSE A PASSWORD", password))
        password_file = self.dir / f"{name}.password"
        password_file.write_text(password + "\n")
        password_file.chmod(0o640)
        return {"database.name": name, "database.user": name,
                "database.password_file": password_file}


class ExternalServer(Server):
    """On 127.0.0.1, with a certificate for that address, and durable as it comes."""

    def __init__(self):
        super().__init__(public_folder())
        self.port = free_port()
        self.ca = self.dir / "ca.pem"
        make_server_certificate(self.dir, "127.0.0.1")
        self.user = ["--user=root"] if os.geteuid() == 0 else []
        if MYSQL:
            self.program = [f"{MYSQL}/bin/mysqld", "--no-defaults", *self.user, "--mysqlx=0"]
            run(*self.program, "--initialize-insecure", f"--datadir={self.dir}/data")
        else:
            self.program = [MARIADBD, "--no-defaults", *self.user, "--innodb-log-file-size=32M"]
            install_mariadb(self.dir / "data")

    def start(self, tls=True):
        self.kill()
        certificate = [f"--ssl-cert={self.dir}/server.pem", f"--ssl-key={self.dir}/server.key"]
        self.launch(*self.program, "--bind-address=127.0.0.1", f"--port={self.port}",
                    "--max-connections=500",
                    *(certificate if tls else ["--tls-version="] if MYSQL else []))
        wait_until(self.answers, timeout=120, what="the database server")
        return self

    def settings(self, by_socket=False):
        """For a new project, with a database of its own."""
        way = {"database.socket": self.socket} if by_socket else {
            "database.host": "127.0.0.1", "database.port": self.port, "database.tls_ca": self.ca}
        return {**self.add_database(by_socket), **way}

    def close(self):
        self.kill()
        shutil.rmtree(self.dir)
