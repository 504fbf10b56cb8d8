"""What the tests of the installed package share: its command, a model and a server."""

import atexit
import contextlib
import functools
import http.client
import json
import shutil
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
HIERO = Path(sys.executable).with_name("hiero")
GERMAN, ENGLISH = "Paul muss das Buch lesen.", "Paul must read the book."
# The time after which something is taken to have hung.
PATIENCE = 120


def run(*arguments, cwd, status=0):
    result = subprocess.run(
        [HIERO, *arguments], cwd=cwd, capture_output=True, text=True, timeout=PATIENCE
    )
    assert result.returncode == status, result.stderr
    return result


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@functools.cache
def demo():
    folder = Path(tempfile.mkdtemp())
    atexit.register(shutil.rmtree, folder)
    run("demo", ".", cwd=folder)
    return folder


class DemoTest(unittest.TestCase):
    """Each test runs in a copy of the demo's folder, which has `model`."""

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        shutil.copytree(demo(), self.folder, dirs_exist_ok=True)
        self.enterContext(contextlib.chdir(self.folder))

    def hiero(self, arguments, status=0):
        return run(*arguments.split(), cwd=self.folder, status=status)

    def serve(self, arguments="model", **options):
        server = Server(arguments, self.folder, **options)
        self.addCleanup(server.stop)
        return server


class Server:
    def __init__(self, arguments, folder, **options):
        self.log = Path(tempfile.mkdtemp(dir=folder)) / "log"
        with self.log.open("w") as log:
            command = [HIERO, "serve", "--port", "0", "--threads", "2", *arguments.split()]
            self.process = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log, **options)
        wait_until(
            lambda: self.process.poll()
            or self.log.read_text().partition("listening")[2].endswith("\n")
        )
        assert not self.process.poll(), self.log.read_text()
        self.port = int(self.log.read_text().rsplit(":", 1)[1])
        self.url = f"http://127.0.0.1:{self.port}"

    def stop(self):
        self.process.terminate()
        return self.process.wait(PATIENCE)

    def request(self, method, path, body=None, headers=()):
        """The status and the JSON of the answer. Its headers are kept in `self.headers`."""
        with contextlib.closing(
            http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        ) as connection:
            connection.request(method, path, body, dict(headers))
            response = connection.getresponse()
            self.headers = response.headers
            return response.status, json.loads(response.read() or "null")

    def post(self, path, headers=(), **fields):
        body = json.dumps({"source": "de", "target": "en", **fields})
        return self.request(
            "POST", path, body, {"Content-Type": "application/json", **dict(headers)}
        )

    def translate(self, q, **fields):
        status, answer = self.post("/translate", q=q, **fields)
        assert status == 200, answer
        return answer["translatedText"]
