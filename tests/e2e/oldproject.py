"""A stopped project in upstream's layout, with just the columns and files that an import reads.

    old = OldProject(folder, server, project)     # at the URLs of a project that is down
    app = old.add_app("fold", validator="sample_bitwise_validator")
    host = old.add_host(old.add_user("a@example.org"))     # a SimHost
    task = old.send(old.add_job(app, "j1"), host)          # which that host now holds
    report = old.move()                           # replaces the project with the import
"""

import collections
import configparser
import json
import secrets
import shutil
import subprocess
import time
import types
import xml.etree.ElementTree as ET

from project import PLATFORM, run_tender
from simhost import File, SimHost, Task, Version, element, encoded, md5

FANOUT = 16
OUTPUT_LIMIT = 100_000
PASSWORD = "p&ss word"

# Numbers, and text. Columns that an import can do without end in "?".
TABLES = {
    "platform": ("deprecated", "name"),
    "app": ("deprecated beta? target_nresults? homogeneous_redundancy?", "name user_friendly_name"),
    "app_version": ("appid platformid version_num deprecated beta?", "xml_doc plan_class"),
    "user": ("create_time total_credit expavg_credit expavg_time show_hosts?",
             "email_addr name authenticator passwd_hash cross_project_id global_prefs "
             "project_prefs venue?"),
    "host": ("userid create_time rpc_seqno rpc_time p_ncpus total_credit expavg_credit expavg_time "
             "p_fpops m_nbytes max_results_day?", "domain_name host_cpid p_vendor p_model os_name "
             "os_version venue? serialnum? misc?"),
    "workunit": ("appid batch canonical_resultid error_mask assimilate_state min_quorum "
                 "max_error_results max_total_results max_success_results delay_bound "
                 "rsc_fpops_est rsc_fpops_bound rsc_memory_bound rsc_disk_bound "
                 "transitioner_flags? app_version_num?", "name xml_doc result_template_file"),
    "result": ("workunitid hostid app_version_id server_state outcome validate_state sent_time "
               "received_time report_deadline cpu_time elapsed_time", "name xml_doc_in stderr_out"),
    "consent_type": ("enabled", "shortname"),
    "consent": ("userid consent_type_id consent_flag consent_time", ""),
    "team": ("", "name"),
}
INPUT_TEMPLATE = """<file_info><number>0</number></file_info>
<file_info><physical_name>table_1</physical_name><sticky/></file_info>
<workunit><file_ref><open_name>in</open_name></file_ref>
<file_ref><open_name>table</open_name></file_ref></workunit>"""
OUTPUT_TEMPLATE = f"""<output_template>
<file_info><name><OUTFILE_0/></name><max_nbytes>{OUTPUT_LIMIT}</max_nbytes></file_info>
<result><file_ref><file_name><OUTFILE_0/></file_name><open_name>out</open_name></file_ref></result>
</output_template>"""


def fan_out(name):
    return f"{int(md5(name)[1:8], 16) % FANOUT:x}/{name}"


def literal(value):
    return f"x'{encoded(value).hex()}'" if isinstance(value, (str, bytes)) else str(value)


def names(lines, words):
    """Of the one line, among those of a kind in a report, that has these words."""
    line, = (line for what, line in lines.items() if words in what)
    return line["names"]


class OldProject:
    def __init__(self, folder, server, project, optional_columns=True):
        self.dir, self.server, self.project = folder, server, project
        self.name = "old" + secrets.token_hex(4)
        self.cgi = f"http://127.0.0.1:{project.port}/old_cgi/"
        self.download_url = f"http://127.0.0.1:{project.port}/files"
        self.options = {
            "master_url": project.url, "long_name": "Old &amp; gold", "db_name": self.name,
            "db_user": self.name, "db_passwd": PASSWORD.replace("&", "&amp;"),
            "upload_url": self.cgi + "file_upload_handler", "download_url": self.download_url,
            "uldl_dir_fanout": FANOUT, "min_sendwork_interval": 0, "daily_result_quota": 77}
        self.daemons = ["feeder -d 3"]
        self.last_ids = collections.Counter()
        self.statements = [
            f"CREATE DATABASE {self.name}", f"USE {self.name}",
            f"CREATE USER {self.name}@localhost IDENTIFIED BY '{PASSWORD}'",
            f"GRANT SELECT ON {self.name}.* TO {self.name}@localhost"]
        for table, kinds in TABLES.items():
            columns = [f"{name.rstrip('?')} {kind}"
                       for names, kind in zip(kinds, ("DOUBLE DEFAULT 0", "BLOB"))
                       for name in names.split() if optional_columns or name[-1] != "?"]
            self.statements.append(
                f"CREATE TABLE {table} (extra INT, id INT PRIMARY KEY, {', '.join(columns)})")
        self.insert("platform", name=PLATFORM)
        shutil.copytree(project.dir / "keys", self.dir / "keys")
        self.write("html/user/schedulers.txt", f"<!-- <scheduler>{self.cgi}cgi</scheduler> -->\n")
        self.write(f"download/{fan_out('table_1')}", "table_1")
        for trigger in ("stop_sched", "stop_upload", "stop_web"):
            self.write(trigger, "")
        conf = configparser.ConfigParser(interpolation=None)
        conf.read(project.dir / "tender.conf")
        self.settings = [f"--set=database.{key}={value}" for key, value in conf["database"].items()]
        shutil.rmtree(project.dir)

    def write(self, name, content):
        path = self.dir / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(encoded(content))
        return path

    def insert(self, table, **row):
        """Ids have gaps, so that an import that numbers rows afresh is found out."""
        self.last_ids[table] += 7
        row = {"id": self.last_ids[table], **row}
        self.statements.append(f"INSERT INTO {table} ({', '.join(row)}) "
                               f"VALUES ({', '.join(map(literal, row.values()))})")
        return row["id"]

    def add_app(self, name, validator="sample_trivial_validator", quorum=1, plan_class="", **row):
        app = types.SimpleNamespace(name=name, quorum=quorum, plan_class=plan_class)
        app.id = self.insert("app", name=name, user_friendly_name=name.title(), **row)
        self.write(f"templates/{name}_in", INPUT_TEMPLATE)
        self.write(f"templates/{name}_out", OUTPUT_TEMPLATE)
        if validator:
            self.daemons.append(f"{validator} -d 3 --app {name}")
        app.version_id = self.add_version(app, 100)
        return app

    def add_version(self, app, number, **row):
        name = f"{app.name}_{number}"
        program = self.write(f"download/{name}", f"program {name}")
        run_tender("sign", "--key", self.dir / "keys/code_sign_private", program)
        info = {"name": name, "url": f"{self.download_url}/{name}", "executable": 1,
                "file_signature": (self.dir / f"download/{name}.sig").read_text()}
        xml = element("file_info", info) + element("app_version", {
            "api_version": "7.20.5", "file_ref": {"file_name": name, "main_program": ""}})
        return self.insert("app_version", appid=app.id, platformid=7, version_num=number,
                           plan_class=app.plan_class, xml_doc=xml, **row)

    def add_user(self, email, **row):
        row = {"name": "Someone", "authenticator": secrets.token_hex(16), "create_time": 1000,
               "passwd_hash": md5("secret" + email.lower()),
               "cross_project_id": secrets.token_hex(16), **row}
        return types.SimpleNamespace(id=self.insert("user", email_addr=email, **row), **row)

    def add_host(self, user, gpus=(), **row):
        host = SimHost(self.cgi + "cgi", user.authenticator, gpus=list(gpus))
        host.rpc_seqno = 41
        host.host_id = self.insert("host", **{
            "userid": user.id, "rpc_seqno": 40, "p_ncpus": host.cpus, "m_nbytes": host.memory,
            "p_vendor": host.cpu_vendor, "os_name": host.os_name, **row})
        return host

    def add_job(self, app, name, args="", open_name="in", table="table_1", **row):
        """Its input holds its name, and its table the table's."""
        files = {open_name: (name + ".in", name), "table": (table, table)}
        for file, data in files.values():
            self.write(f"download/{fan_out(file)}", data)
        infos = [element("file_info", {"name": file, "md5_cksum": md5(data), "nbytes": len(data),
                                       "download_url": f"{self.download_url}/{fan_out(file)}"})
                 for file, data in files.values()]
        refs = "".join(element("file_ref", {"file_name": file, "open_name": opened})
                       for opened, (file, _) in files.items())
        xml = "".join(infos) + element("workunit", element("command_line", f"\n{args}\n") + refs)
        job_id = self.insert("workunit", **{
            "appid": app.id, "name": name, "xml_doc": xml, "min_quorum": app.quorum,
            "result_template_file": f"templates/{app.name}_out", "delay_bound": 86400,
            "rsc_fpops_est": 1e12, "rsc_memory_bound": 1e8, "rsc_disk_bound": 1e8, **row})
        inputs = [File(file, opened, ET.fromstring(info))
                  for (opened, (file, _)), info in zip(files.items(), infos)]
        return types.SimpleNamespace(id=job_id, app=app, name=name, inputs=inputs, copies=0)

    def send(self, job, host, certificate="", uploaded=None, **row):
        """Returns the Task. `uploaded` is what the old server has received of its output."""
        name, now = f"{job.name}_{job.copies}", int(time.time())
        job.copies += 1
        output = f"{name}_r12345_0"
        info = element("file_info", {
            "name": output, "max_nbytes": OUTPUT_LIMIT, "upload_url": self.options["upload_url"],
            "xml_signature": f"\n{certificate}\n.\n" if certificate else ""})
        row = {"server_state": 4, "sent_time": now - 5000, "report_deadline": now + 5000, **row}
        version = Version(job.app.name, plan_class=job.app.plan_class)
        task = Task(name, job.name, version, 1, 0, "", 1e12, 1e8, job.inputs,
                    [File(output, "out", ET.fromstring(info))], None)
        task.id = self.insert(
            "result", workunitid=job.id, hostid=host.host_id, app_version_id=job.app.version_id,
            name=name, **row, xml_doc_in=info + element(
                "result", {"file_ref": {"file_name": output, "open_name": "out"}}))
        if uploaded is not None:
            self.write(f"upload/{fan_out(output)}", uploaded)
        if row["server_state"] == 4 or row.get("outcome") == 4:
            host.versions[version.key], host.tasks[name] = version, task
        return task

    def report(self, job, host, output=None, valid=False, **row):
        """A success. A valid one becomes the job's canonical result."""
        task = self.send(job, host, uploaded=output, server_state=5, outcome=1,
                         validate_state=int(valid), received_time=int(time.time()), **row)
        if valid:
            self.statements.append(
                f"UPDATE workunit SET canonical_resultid = {task.id} WHERE id = {job.id}")

    def config(self):
        daemons = "".join(element("daemon", {"cmd": command}) for command in self.daemons)
        return '<?xml version="1.0" ?>\n' + element("boinc", {
            "config": self.options, "daemons": daemons, "tasks": {"task": {"cmd": "db_dump"}}})

    def arguments(self, *options, config=None):
        """Stores what was added, and returns the arguments of the import."""
        self.write("config.xml", config or self.config())
        self.server.sql(";\n".join(self.statements))
        self.statements = [f"USE {self.name}"]
        return ["import-boinc", self.dir, self.project.dir, *self.settings, *options,
                "--from", f"socket={self.server.socket}"]

    def run(self, *options, **arguments):
        """Runs the import, and returns the finished process."""
        return run_tender(*self.arguments(*options, **arguments), check=False)

    def move(self, *options, **arguments):
        """Returns the report as {kind: {what: line}}."""
        done = self.run("--json", *options, **arguments)
        assert done.returncode == 0, done.stdout + done.stderr
        return {kind: {line["what"]: line for line in lines}
                for kind, lines in json.loads(done.stdout).items() if kind != "dir"}

    def connect(self):
        """A process that stays connected to the database, as a daemon does, until it is closed."""
        daemon = subprocess.Popen([*self.server.client, f"--user={self.name}", "--unbuffered",
                                   f"--password={PASSWORD}", self.name],
                                  stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        daemon.stdin.write(b"SELECT 1;\n")
        daemon.stdin.flush()
        daemon.stdout.readline()
        return daemon
