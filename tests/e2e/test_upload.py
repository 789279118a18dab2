"""The upload service behind nginx."""

import random
import socket

import pytest

from simhost import SimHost, size_query_body, upload_answer, upload_body

LIMIT = 30_000_000
OUTPUT_TEMPLATE = f"""<output_template>
<file_info><name><OUTFILE_0/></name><max_nbytes>{LIMIT}</max_nbytes><url><UPLOAD_URL/></url>
</file_info>
<result><file_ref><file_name><OUTFILE_0/></file_name><open_name>out</open_name></file_ref></result>
</output_template>"""
DATA = random.Random(1).randbytes(1_000_000)


class Output:
    """The output file of a task that was really issued."""

    def __init__(self, project, host):
        self.project, self.host = project, host
        self.task, = host.contact(cpu=1).tasks
        self.file, = self.task.outputs

    def post(self, body):
        return upload_answer(self.host.http.request(self.project.upload_url, body))

    def send(self, data, offset=0, **changes):
        return self.post(upload_body(self.file.info, data, offset, **changes))

    def held(self):
        return self.post(size_query_body(self.file.name)).file_size

    def stored(self):
        paths = list(self.project.dir.glob(f"upload/*/{self.file.name}"))
        return paths[0].read_bytes() if paths else None

    def start_sending(self, data):
        """Sends half of an upload, and returns the open socket."""
        body = upload_body(self.file.info, data)
        sender = socket.create_connection(("127.0.0.1", self.project.port))
        sender.sendall(b"POST /file_upload_handler HTTP/1.1\r\nHost: test\r\n"
                       b"Content-Length: %d\r\n\r\n%s" % (len(body), body[:len(body) // 2]))
        self.project.wait_until(lambda: self.held() > len(data) // 4)
        return sender


@pytest.fixture(scope="module")
def key(shared_project):
    template = shared_project.write("output.xml", OUTPUT_TEMPLATE)
    shared_project.submit(shared_project.add_app(None, "--output-template", template), 50)
    return shared_project.add_user()


@pytest.fixture
def output(shared_project, key):
    return Output(shared_project, SimHost(shared_project.url, key, name=shared_project.unique("h")))


@pytest.mark.parametrize("data", [b"", b"<data>\n</file_upload>\0", DATA], ids=len)
def test_file_is_stored_once_and_never_changed(output, data):
    assert output.held() == 0
    assert output.send(data).status == 0
    assert output.send(b"something else").status == 0
    assert output.stored() == data
    assert output.held() == len(data)


def test_a_silent_sender_does_not_keep_the_service_from_stopping(output):
    with output.start_sending(DATA):
        output.project.tender("restart")
        assert "did not stop" not in output.project.log("supervisor")
    assert output.host.upload(output.file, DATA).status == 0 and output.stored() == DATA


def test_broken_upload_resumes_and_has_one_writer(output):
    with output.start_sending(DATA):
        rival = output.send(DATA)
        assert (rival.status, "in progress" in rival.message) == (1, True)
    assert output.stored() is None
    output.project.wait_until(lambda: output.host.upload(output.file, DATA).status == 0)
    assert output.stored() == DATA


def test_upload_resumes_after_the_service_is_killed(output):
    with output.start_sending(DATA):
        output.project.kill("upload", wait=True)
    assert 0 < output.held() < len(DATA)
    assert output.host.upload(output.file, DATA).status == 0
    assert output.stored() == DATA


def test_short_body_keeps_what_came(output):
    assert output.post(upload_body(output.file.info, DATA)[:-1000]).status == 1
    assert output.held() == len(DATA) - 1000
    assert output.send(DATA, offset=len(DATA)).status == 1
    assert output.send(DATA, offset=len(DATA) - 1000).status == 0
    assert output.stored() == DATA


def test_wrong_checksum_starts_again(output):
    answer = output.send(DATA, md5="0" * 32)
    assert (answer.status, "MD5" in answer.message) == (1, True)
    assert (output.held(), output.stored()) == (0, None)
    assert output.send(DATA).status == 0


def test_token_is_taken_without_its_dot_line(output):
    token = output.file.info.findtext("xml_signature").split()[0]
    assert output.send(b"x", token=token + "\n").status == 0


@pytest.mark.parametrize("changes, cause", [
    ({"token": "0" * 64}, "token"),
    ({"max_nbytes": LIMIT + 1}, "token"),
    ({"name": "out_1000_0000000000000001_0"}, "token"),
    ({"name": "../tender.conf"}, "name"),
    ({"nbytes": LIMIT + 1}, f"the limit is {LIMIT}"),
])
def test_refusal_is_final_and_stores_nothing(output, changes, cause):
    before = sorted(output.project.dir.glob("upload/*/*"))
    answer = output.send(DATA, **changes)
    assert (answer.status, cause in answer.message) == (-1, True), answer
    assert sorted(output.project.dir.glob("upload/*/*")) == before


@pytest.mark.parametrize("body", [b"", b"\0" * 100_000, b"<file_upload>\n<name>x"], ids=len)
def test_garbled_request_can_be_tried_again(output, body):
    answer = output.post(body)
    assert (answer.status, "upload" in answer.message) == (1, True)


def test_fault_on_the_server_is_passing(output):
    assert output.post(upload_body(output.file.info, DATA)[:-1]).status == 1
    part, = output.project.dir.glob(f"upload/*/{output.file.name}.part")
    part.unlink()
    part.mkdir()
    assert output.send(DATA).status == 1
    assert "cannot open" in output.project.log("upload")
    part.rmdir()
    assert output.send(DATA).status == 0


def test_large_file_reaches_the_results_folder(output):
    data = DATA * (LIMIT // len(DATA))
    output.host.finish(output.task, outputs=data)
    assert output.host.contact().acks == [output.task.name]
    results = output.project.dir / "results"
    path, = output.project.wait_until(lambda: list(results.glob(f"**/{output.task.job}/out")))
    assert path.read_bytes() == data


@pytest.mark.slow
def test_silent_sender_is_cut_off(output):
    with output.start_sending(DATA):
        output.project.wait_until(lambda: output.host.upload(output.file, DATA).status == 0, 45)
    assert output.stored() == DATA
