"""Three MariaDB servers on deploy/cluster/galera.cnf."""

import shutil

from dbserver import MARIADBD, Server, install_mariadb, make_server_certificate, run
from network import Machine, inside
from project import ROOT, wait_until

ADDRESSES = ("192.0.2.21", "192.0.2.22", "192.0.2.23")


class Member(Server):
    def __init__(self, folder, address):
        super().__init__(folder / address)
        self.machine = Machine(address)
        (self.dir / "data").mkdir(parents=True)
        for path in (self.dir, self.dir / "data"):
            shutil.chown(path, "mysql")
        (self.dir / "my.cnf").write_text(
            (ROOT / "deploy/cluster/galera.cnf").read_text().replace("/etc/mysql/", f"{folder}/")
            .replace(f"address = {ADDRESSES[0]}", f"address = {address}"))
        self.program = [MARIADBD, f"--defaults-file={self.dir}/my.cnf", "--user=mysql"]

    def start(self, *options):
        with inside(self.machine.namespace):
            self.launch(*self.program, *options)

    def restart(self):
        """As Debian's service does after a crash: from the position that InnoDB recovers."""
        log = self.dir / "recovery.log"
        with inside(self.machine.namespace):
            run(*self.program, f"--datadir={self.dir}/data", f"--socket={self.socket}",
                "--wsrep-recover", f"--log-error={log}")
        position = log.read_text().rpartition("Recovered position: ")[2].split()[0]
        self.start(f"--wsrep-start-position={position}")

    def await_synced(self):
        wait_until(lambda: "Synced" in self.answers("SHOW STATUS LIKE 'wsrep_local_state_comment'"),
                   timeout=120, what=f"{self.machine.address} to join")

    def sessions(self, user):
        return int(self.sql(
            f"SELECT COUNT(*) FROM information_schema.processlist WHERE user = '{user}'"))


class Galera:
    """To a Project it is a server, which the test reads at `witness`, a member left in peace."""

    def __init__(self, folder, stack):
        make_server_certificate(folder, *ADDRESSES)
        shutil.chown(folder / "server.key", "mysql")
        self.ca = folder / "ca.pem"
        self.members = [Member(folder, address) for address in ADDRESSES]
        for member in self.members:
            stack.callback(member.machine.close)
            stack.callback(member.kill)
        self.witness = self.members[0]
        install_mariadb(self.witness.dir / "data", "--user=mysql")
        for member in self.members:
            member.start(*["--wsrep-new-cluster"] * (member is self.witness))
            member.await_synced()

    @property
    def client(self):
        return [*self.witness.client, "--init-command=SET wsrep_sync_wait = 1"]

    def settings(self):
        return {**self.witness.add_database(), "database.host": ", ".join(ADDRESSES),
                "database.tls_ca": self.ca}

    def writer(self, project):
        """The member that the table names. The witness moves to another."""
        (address,), = project.sql("SELECT address FROM writer")
        writer = self.members[ADDRESSES.index(address.partition(":")[0])]
        self.witness = next(member for member in self.members if member is not writer)
        return writer
