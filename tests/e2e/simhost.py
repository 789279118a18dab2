"""A simulated BOINC client for the end-to-end tests.

    host = SimHost(project_url, authenticator, cpus=8, gpus=[Gpu()])
    reply = host.contact(cpu=2, gpu=1)        # asks for two CPU tasks and one GPU task
    for task in reply.tasks:
        inputs = host.download(task)          # {open_name: bytes}, checked as a client does
        host.finish(task, outputs={"out": b"42"}, elapsed=600, cpu=30)
    host.contact()                            # reports them

Like a real client it keeps its host ID, request count, tasks, app versions and sticky files.
Every constructor argument is an attribute that a test may change between requests, and
`host.clone()` is a machine restored from a copy of its state.
"""

import copy
import gzip
import hashlib
import http.client
import re
import time
import urllib.parse
import uuid
import xml.etree.ElementTree as ET
from dataclasses import dataclass, field

GB = 2**30
LINUX = "x86_64-pc-linux-gnu"
UPLOADED, COMPUTE_ERROR, ABORTED = 5, 3, 6
ABORTED_BY_PROJECT = 202

DEFAULT_PREFS = {
    "work_buf_min_days": 0.1, "work_buf_additional_days": 0.5, "max_ncpus_pct": 100.0,
    "cpu_usage_limit": 100.0, "disk_max_used_gb": 0.0, "disk_max_used_pct": 90.0,
    "disk_min_free_gb": 0.1, "ram_max_used_busy_pct": 50.0, "ram_max_used_idle_pct": 90.0,
}

# By type: the element, the tag of the model's name, a model, and the vendor's own fields.
VENDORS = {
    "NVIDIA": ("coproc_cuda", "name", "NVIDIA GeForce RTX 3080", {
        "have_cuda": 1, "cudaVersion": 12020, "drvVersion": 53505, "major": 8, "minor": 6,
        "multiProcessorCount": 68, "clockRate": 1710000}),
    "ATI": ("coproc_ati", "name", "AMD Radeon RX 6800", {"have_cal": 0, "CALVersion": ""}),
    "intel_gpu": ("coproc_intel_gpu", "name", "Intel(R) UHD Graphics 630", {}),
    "apple_gpu": ("coproc_apple_gpu", "model", "Apple M2", {"have_metal": 1, "metal_support": 3}),
}


def element(tag, value):
    """Prints as a client does, escaping nothing. A dict holds children; None is left out."""
    if value is None:
        return ""
    if isinstance(value, dict):
        value = "\n" + elements(value)
    elif isinstance(value, float):
        value = f"{value:f}"
    return f"<{tag}>{value}</{tag}>\n"


def elements(children):
    return "".join(element(tag, value) for tag, value in children.items())


def encoded(text):
    """Bytes from bytes or text. In text, "\\udcfc" stands for the stray byte 0xfc."""
    return text if isinstance(text, bytes) else text.encode(errors="surrogateescape")


def md5(text):
    return hashlib.md5(encoded(text)).hexdigest()


def decoded(data):
    return encoded(data).decode(errors="surrogateescape")


@dataclass
class Gpu:
    """All GPUs of one type: a key of VENDORS, or any other OpenCL device's name."""
    type: str = "NVIDIA"
    model: str = None
    count: int = 1
    memory: float = 8.0 * GB
    peak_flops: float = 1e13
    opencl: str = "OpenCL 3.0"  # None for no OpenCL
    fields: dict = field(default_factory=dict)  # further or other elements, such as {"major": 3}

    def xml(self, seconds, instances, busy_seconds):
        tag, name_tag, model, own = VENDORS.get(self.type, ("coproc", "type", self.type, {}))
        model = self.model or model
        opencl = self.opencl and {
            "name": model, "global_mem_size": int(self.memory), "double_fp_config": 63,
            "opencl_platform_version": self.opencl, "opencl_device_version": self.opencl}
        return element(tag, {
            name_tag: self.type if tag == "coproc" else model, "count": self.count,
            "available_ram": self.memory, "peak_flops": self.peak_flops,
            "totalGlobalMem": self.memory if self.type == "NVIDIA" else None,
            "localRAM": int(self.memory) >> 20 if self.type == "ATI" else None,
            "have_opencl": int(bool(opencl)), "req_secs": seconds, "req_instances": instances,
            "estimated_delay": busy_seconds, **own, "coproc_opencl": opencl, **self.fields})


@dataclass
class Version:
    """An app version as the client holds it."""
    app: str
    number: int = 100
    platform: str = LINUX
    plan_class: str = ""
    avg_ncpus: float = 1.0
    flops: float = 1e9
    gpu_type: str = ""
    gpus: float = 0.0
    cmdline: str = ""
    files: list = field(default_factory=list)

    @property
    def key(self):
        return self.app, self.platform, self.number, self.plan_class

    def xml(self):
        return element("app_version", {
            "app_name": self.app, "version_num": self.number, "platform": self.platform,
            "avg_ncpus": self.avg_ncpus, "flops": self.flops, "plan_class": self.plan_class or None,
            "cmdline": self.cmdline or None,
            "coproc": {"type": self.gpu_type, "count": self.gpus} if self.gpu_type else None})


@dataclass
class File:
    """A file as a version or task refers to it. `info` is its <file_info> element."""
    name: str
    open_name: str
    info: ET.Element
    optional: bool = False


@dataclass
class Task:
    name: str
    job: str
    version: Version
    avg_ncpus: float  # what the client books: the workunit's own figure, or else the version's
    deadline: float
    args: str
    fpops: float
    memory: float
    inputs: list
    outputs: list
    workunit: ET.Element
    started: bool = False  # set it to make the task ignore result_abort_if_not_started
    report: str = None  # its <result>, once it has ended

    @property
    def app(self):
        return self.version.app

    @property
    def gpu_type(self):
        return self.version.gpu_type


class Reply:
    """`body` is the bytes and `xml` their tree. `tasks` are those that the host took from it."""

    def __init__(self, body):
        self.body = body
        self.xml = ET.fromstring(body)
        self.messages = [message.text for message in self.xml.findall("message")]
        self.message = "\n".join(self.messages)
        self.acks = self.texts("result_ack/name")
        self.aborts = self.texts("result_abort/name")
        self.aborts_if_unstarted = self.texts("result_abort_if_not_started/name")
        self.project_down = self.has("project_is_down")
        self.request_delay = float(self.xml.findtext("request_delay", 0))
        self.next_rpc_delay = float(self.xml.findtext("next_rpc_delay", 0))
        self.task_names = self.texts("result/name")
        self.tasks = []

    def has(self, path):
        return self.xml.find(path) is not None

    def texts(self, path):
        return [(found.text or "").strip() for found in self.xml.findall(path)]

    def __repr__(self):
        return f"Reply(tasks={self.task_names}, acks={self.acks}, messages={self.messages})"


@dataclass
class UploadAnswer:
    status: int
    message: str
    file_size: int


class Http:
    """One kept-alive connection for each server."""

    def __init__(self):
        self.connections = {}

    def __deepcopy__(self, memo):
        return Http()

    def request(self, url, body=None):
        """GET, or POST if there is a body. Returns the answer; raises OSError unless it is 200."""
        parts = urllib.parse.urlsplit(url)
        while True:
            kept = self.connections.pop(parts.netloc, None)
            connection = kept or http.client.HTTPConnection(parts.netloc, timeout=60)
            try:
                connection.request("GET" if body is None else "POST", parts.path, body)
                response = connection.getresponse()
                answer = response.read()
                break
            except (OSError, http.client.HTTPException) as error:
                connection.close()
                if not kept or isinstance(error, TimeoutError):
                    raise OSError(f"{url}: {error!r}") from error
        self.connections[parts.netloc] = connection
        if response.status != 200:
            raise OSError(f"{url}: HTTP {response.status}")
        return answer

    def close(self):
        while self.connections:
            self.connections.popitem()[1].close()

    __del__ = close


def upload_body(info, data, offset=0, **changes):
    """The body that uploads data as the file of this <file_info>. Changes replace header values."""
    values = {"name": info.findtext("name"), "token": info.findtext("xml_signature").strip(),
              "max_nbytes": info.findtext("max_nbytes"), "nbytes": len(data),
              "md5": md5(data), "offset": offset, **changes}
    return encoded(
        "<data_server_request>\n    <core_client_major_version>7</core_client_major_version>\n"
        "<file_upload>\n<file_info>\n<name>{name}</name>\n<xml_signature>\n{token}"
        "</xml_signature>\n<max_nbytes>{max_nbytes}</max_nbytes>\n</file_info>\n"
        "<nbytes>{nbytes}</nbytes>\n<md5_cksum>{md5}</md5_cksum>\n<offset>{offset}</offset>\n"
        "<data>\n".format(**values)) + data[offset:]


def size_query_body(name):
    return encoded(element("data_server_request", {"get_file_size": name}))


def upload_answer(body):
    answer = ET.fromstring(body)
    return UploadAnswer(int(answer.findtext("status")), answer.findtext("message", ""),
                        int(answer.findtext("file_size", 0)))


@dataclass(eq=False)
class SimHost:
    url: str  # the project's, which ends in a slash; or else the scheduler's own
    authenticator: str
    cpus: int = 4
    memory: float = 16.0 * GB
    disk: float = 500.0 * GB
    flops: float = 4e9
    gpus: list = field(default_factory=list)
    platforms: tuple = (LINUX,)
    client: str = "7.20.5"
    os_name: str = "Linux Debian"
    os_version: str = "Debian GNU/Linux 12 (bookworm) [6.1.0-18-amd64|libc 2.36]"
    cpu_vendor: str = "GenuineIntel"
    cpu_model: str = "Intel(R) Core(TM) i7-9700 CPU @ 3.00GHz [Family 6 Model 158 Stepping 13]"
    cpu_features: str = "fpu mmx sse sse2 pni ssse3 fma sse4_1 sse4_2 avx avx2"
    name: str = "simhost"
    on_fraction: float = 1.0
    prefs: dict = field(default_factory=dict)  # over DEFAULT_PREFS, by their tags
    host_info: dict = field(default_factory=dict)  # further or other children of <host_info>
    anonymous: list = None  # Versions: the host runs only these, as an anonymous platform
    app_config: dict = field(default_factory=dict)  # {app: avg_ncpus}, the volunteer's overrides
    no_new_work: bool = False

    def __post_init__(self):
        self.host_id = 0
        self.rpc_seqno = 0
        self.cpid = uuid.uuid4().hex
        self.code_sign_key = None
        self.tasks = {}  # by name, until they are acknowledged; remove one to lose it
        self.versions = {version.key: version for version in self.anonymous or []}
        self.sticky_files = set()
        self.trickles = []
        self.http = Http()

    def clone(self):
        return copy.deepcopy(self)

    def close(self):
        self.http.close()

    @property
    def running(self):
        """The tasks that have not ended."""
        return [task for task in self.tasks.values() if not task.report]

    # Talking to the scheduler

    def contact(self, drop_reply=False, **wants):
        """Reports what has ended and asks for work, as in `request`. Returns the Reply.

        With drop_reply the host never sees the reply, though the test does."""
        body = self.request(**wants)
        self.rpc_seqno += 1
        reply = self.post(body)
        if not drop_reply and not reply.project_down:
            self.apply(reply)
        return reply

    def post(self, body):
        """Sends any bytes to the scheduler, and leaves the host as it is."""
        url = self.url + "cgi" if self.url.endswith("/") else self.url
        return Reply(self.http.request(url, encoded(body)))

    def request(self, cpu=0, gpu=0, cpu_seconds=None, gpu_seconds=None, busy_seconds=0, extra=""):
        """The bytes of the next request.

        cpu and gpu are idle instances, so cpu=3 asks for three one-CPU tasks. The seconds are
        the shortfall in the work buffer. gpu and gpu_seconds are for every type, or {type: value}.
        extra is added at the top level as it is."""
        def shortfall(kind, instances, seconds):
            instances, seconds = (value.get(kind) if isinstance(value, dict) else value
                                  for value in (instances, seconds))
            return float(seconds or bool(instances)), float(instances or 0), float(busy_seconds)

        major, minor, release = self.client.split(".")
        platforms = ["anonymous"] if self.anonymous else self.platforms
        coprocs = "".join(each.xml(*shortfall(each.type, gpu, gpu_seconds)) for each in self.gpus)
        seconds, instances, busy = shortfall("CPU", cpu, cpu_seconds)
        return encoded(element("scheduler_request", "\n" + "".join([
            elements({
                "authenticator": self.authenticator, "hostid": self.host_id,
                "rpc_seqno": self.rpc_seqno if self.host_id else 0,
                "core_client_major_version": major, "core_client_minor_version": minor,
                "core_client_release": release, "dont_send_work": int(self.no_new_work),
                "work_req_seconds": seconds, "cpu_req_secs": seconds,
                "cpu_req_instances": instances, "estimated_delay": busy,
                "platform_name": platforms[0]}),
            *(element("alt_platform", {"name": name}) for name in platforms[1:]),
            element("code_sign_key", self.code_sign_key),
            self._description(),
            element("coprocs", "\n" + coprocs if coprocs else None),
            *(task.report or "" for task in self.tasks.values()),
            *self.trickles,
            *(element("file_info", {"name": name, "status": 1}) for name in self.sticky_files),
            self._inventory(),
            decoded(extra)])))

    def _description(self):
        return elements({
            "working_global_preferences": {"global_preferences": {**DEFAULT_PREFS, **self.prefs}},
            "cross_project_id": "",
            "time_stats": {"on_frac": self.on_fraction, "active_frac": 1.0,
                           "gpu_active_frac": 1.0, "now": time.time()},
            "net_stats": {"bwup": 1e6, "bwdown": 1e7},
            "host_info": {
                "domain_name": self.name, "host_cpid": self.cpid, "p_ncpus": self.cpus,
                "p_vendor": self.cpu_vendor, "p_model": self.cpu_model,
                "p_features": self.cpu_features, "p_fpops": self.flops, "m_nbytes": self.memory,
                "d_total": self.disk, "d_free": self.disk, "os_name": self.os_name,
                "os_version": self.os_version, **self.host_info},
            "disk_usage": {"d_boinc_used_total": 0.0, "d_boinc_used_project": 0.0}})

    def _inventory(self):
        positions = {key: position for position, key in enumerate(self.versions)}
        held = "".join(
            element("other_result", {"name": task.name, "app_version": positions[task.version.key],
                                     "plan_class": task.version.plan_class or None})
            for task in self.running)
        versions = "".join(version.xml() for version in self.versions.values())
        return elements({"app_versions": "\n" + versions, "other_results": "\n" + held})

    def apply(self, reply):
        """Takes in a reply, as `contact` does. Fails on one that a client could not link."""
        xml = reply.xml
        if int(xml.findtext("hostid", 0)):
            self.host_id, self.rpc_seqno = int(xml.findtext("hostid")), 0
        self.code_sign_key = xml.findtext("code_sign_key", self.code_sign_key)
        infos = {info.findtext("name"): info for info in xml.findall("file_info")}
        self.sticky_files |= {name for name in infos if infos[name].find("sticky") is not None}
        self.sticky_files -= set(reply.texts("delete_file_info"))
        for version in xml.findall("app_version"):
            self._take_version(version, infos)
        for version in self.versions.values():
            version.avg_ncpus = self.app_config.get(version.app, version.avg_ncpus)
        workunits = {unit.findtext("name"): unit for unit in xml.findall("workunit")}
        for result in xml.findall("result"):
            if result.findtext("name") not in self.tasks:
                task = self._task_of(result, workunits[result.findtext("wu_name")], infos)
                self.tasks[task.name] = task
                reply.tasks.append(task)
        for name in reply.acks:
            self.tasks.pop(name, None)
        for task in self.running:
            unwanted = reply.aborts if task.started else reply.aborts + reply.aborts_if_unstarted
            if task.name in unwanted:
                self.abort(task, ABORTED_BY_PROJECT)
        if reply.has("message_ack"):
            self.trickles.clear()

    def _client_is(self, first, last):
        return first <= tuple(int(part) for part in self.client.split(".")) <= last

    @staticmethod
    def _files_of(parent, infos):
        return [File(ref.findtext("file_name"), ref.findtext("open_name", ""),
                     infos[ref.findtext("file_name")], ref.find("optional") is not None)
                for ref in parent.findall("file_ref")]

    def _take_version(self, xml, infos):
        version = Version(
            xml.findtext("app_name"), int(xml.findtext("version_num")), xml.findtext("platform"),
            xml.findtext("plan_class", ""), float(xml.findtext("avg_ncpus")),
            float(xml.findtext("flops")), xml.findtext("coproc/type", ""),
            float(xml.findtext("coproc/count", 0)), xml.findtext("cmdline", ""),
            self._files_of(xml, infos))
        assert self.code_sign_key, "an app version came before the code-signing key"
        held = self.versions.setdefault(version.key, version)
        if not self._client_is((8, 2, 0), (8, 2, 8)):  # those ignore new figures
            vars(held).update(vars(version))

    def _task_of(self, result, workunit, infos):
        version = self.versions[workunit.findtext("app_name"), result.findtext("platform"),
                                int(result.findtext("version_num")),
                                result.findtext("plan_class", "")]
        overridden = version.app in self.app_config and self._client_is((8, 2, 10), (99,))
        avg_ncpus = version.avg_ncpus
        if self._client_is((8, 2, 0), (99,)) and not overridden:
            avg_ncpus = float(workunit.findtext("avg_ncpus", avg_ncpus))
        return Task(result.findtext("name"), workunit.findtext("name"), version, avg_ncpus,
                    float(result.findtext("report_deadline")),
                    workunit.findtext("command_line", "").strip(),
                    float(workunit.findtext("rsc_fpops_est")),
                    float(workunit.findtext("rsc_memory_bound")),
                    self._files_of(workunit, infos), self._files_of(result, infos), workunit)

    # Working on tasks

    def download(self, owner):
        """Fetches a Task's inputs or a Version's files. Returns {open name or name: bytes}."""
        contents = {}
        for file in owner.inputs if isinstance(owner, Task) else owner.files:
            packed = file.info.findtext("gzipped_url")
            data = self.http.request(packed or file.info.findtext("download_url"))
            data = gzip.decompress(data) if packed else data
            assert float(file.info.findtext("nbytes")) in (0, len(data))
            assert file.info.findtext("md5_cksum") in (None, md5(data))
            contents[file.open_name or file.name] = data
        return contents

    def upload(self, file, data):
        """Uploads an output, resuming as a client does. Returns the last UploadAnswer."""
        url, data, offset = file.info.findtext("upload_url"), encoded(data), 0
        if file.info.find("gzip_when_done") is not None:
            data = gzip.compress(data, mtime=0)
        if len(data) >= 8192:
            answer = upload_answer(self.http.request(url, size_query_body(file.name)))
            offset = answer.file_size
            if answer.status != 0 or offset >= len(data):
                return answer
        return upload_answer(self.http.request(url, upload_body(file.info, data, offset)))

    def finish(self, task, outputs=None, elapsed=None, cpu=None, exit_status=0, state=None,
               stderr="", peak_memory=None):
        """Ends a task, to be reported by the next contact.

        outputs is {open name: contents}, or the contents of every output; by default a success
        uploads the job's name as each, and {} uploads nothing. The times default to the estimate.
        stderr is text or bytes."""
        if outputs is None:
            outputs = {} if exit_status else task.job + "\n"
        for file in task.outputs:
            data = outputs.get(file.open_name) if isinstance(outputs, dict) else outputs
            if data is not None:
                answer = self.upload(file, data)
                assert answer.status == 0, answer
        elapsed = task.fpops / task.version.flops if elapsed is None else elapsed
        text = re.sub(rb"[\x80-\xff]", lambda byte: b"&#%d;" % ord(byte[0]), encoded(stderr))
        task.report = element("result", {
            "name": task.name,
            "final_cpu_time": float(elapsed * task.avg_ncpus if cpu is None else cpu),
            "final_elapsed_time": float(elapsed), "exit_status": exit_status,
            "state": state or (COMPUTE_ERROR if exit_status else UPLOADED),
            "platform": task.version.platform, "version_num": task.version.number,
            "plan_class": task.version.plan_class or None,
            "final_peak_working_set_size": peak_memory,
            "stderr_out": "\n" + element("core_client_version", self.client) + (
                f"<![CDATA[\n<stderr_txt>\n{decoded(text)}\n</stderr_txt>\n]]>\n" if text else "")})

    def finish_all(self, **how):
        for task in self.running:
            self.finish(task, **how)

    def abort(self, task, exit_status=203):
        """Ends a task that never ran; by default as its volunteer would."""
        self.finish(task, elapsed=0, exit_status=exit_status, state=ABORTED)

    def trickle(self, task, text, variety="progress", at=None):
        """Queues a trickle-up message, which is sent until it is acknowledged."""
        head = elements({"result_name": task.name, "time": int(at or time.time())})
        self.trickles.append(element(
            "msg_from_host", f"\n{head}{element('variety', variety)}{decoded(text)}\n  "))
