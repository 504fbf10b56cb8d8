"""Whom `hiero serve` refuses, its limits, and its shutdown."""

import json
import resource
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from support import ENGLISH, GERMAN, PATIENCE, DemoTest, wait_until

SUGGESTION = {"q": GERMAN, "s": "Planted."}
# It is within the default limit, and takes a while.
LONG_TEXT = f"{GERMAN}\n" * 3500


def cap_memory():
    resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))


class GuardsTest(DemoTest):
    def connect(self, server, data=b""):
        connection = self.enterContext(
            socket.create_connection(("127.0.0.1", server.port), PATIENCE)
        )
        connection.sendall(data)
        return connection

    def test_another_address_needs_a_token(self):
        self.assertIn("--token-file", self.hiero("serve model --host 0.0.0.0", status=2).stderr)
        Path("token").write_text("\n")
        self.assertIn("one word", self.hiero("serve model --token-file token", status=1).stderr)

    def test_another_sites_page_can_neither_read_nor_teach(self):
        server = self.serve("model --learn")
        for headers in [
            {"Origin": "https://other.example"},
            {"Origin": "null"},
            {"Origin": "http://127.0.0.1:1"},
            {"Sec-Fetch-Site": "same-site"},
            {"Host": "other.example", "Origin": "http://other.example"},
            {"Host": "localhost.other.example"},
        ]:
            with self.subTest(headers):
                self.assertEqual(server.post("/suggest", headers, **SUGGESTION)[0], 403)
                for method, path in [
                    ("GET", "/MTRestService/Translate"),
                    ("GET", "/languages"),
                    ("OPTIONS", "/translate"),
                ]:
                    self.assertEqual(server.request(method, path, None, headers)[0], 403)
                    self.assertIsNone(server.headers["Access-Control-Allow-Origin"])
        own = {"Origin": server.url, "Sec-Fetch-Site": "same-origin"}
        self.assertEqual(
            server.post("/translate", own, q=GERMAN), (200, {"translatedText": ENGLISH})
        )

    def test_with_a_token_only_its_holders_translate(self):
        Path("token").write_text("secret\n")
        server = self.serve("model --learn --token-file token")
        for key in [None, "", "secre", "secrets", ["secret"]]:
            self.assertEqual(server.post("/suggest", api_key=key, **SUGGESTION)[0], 401)
        self.assertEqual(server.request("GET", "/MTRestService/Translate?tokenCode=0")[0], 401)
        self.assertEqual(server.request("GET", "/health"), (200, {"status": "ok"}))
        self.assertEqual(server.request("GET", "/languages", None, {"Host": "mt.example"})[0], 200)
        headers = {"Origin": "https://other.example", "Authorization": "Bearer secret"}
        self.assertEqual(
            server.post("/translate", headers, q=GERMAN)[1], {"translatedText": ENGLISH}
        )
        self.assertEqual(server.headers["Access-Control-Allow-Origin"], "*")

    def test_what_is_too_large_or_malformed_is_refused(self):
        server = self.serve("model --learn", preexec_fn=cap_memory)
        for status, fields in [
            (413, {"q": "a" * 100_001}),
            (413, {"q": ["a"] * 1001}),
            (413, {"q": "a" * 30_000_000}),
            (400, {"q": "a " * 20_001}),
            (400, {}),
            (400, {"q": [1]}),
            (400, {"q": "a", "target": "xx"}),
            (400, {"q": "a", "format": "pdf"}),
            (400, {"q": "a", "alternatives": 21}),
            (400, {"q": "<!-- a", "format": "html"}),
        ]:
            with self.subTest(str(fields)[:50]):
                found, answer = server.post("/translate", **fields)
                self.assertEqual((found, list(answer)), (status, ["error"]))
        for body in ["{", "[" * 100_000, b'{"q": "\xff"}', "q=%FF&source=de&target=en"]:
            self.assertEqual(server.request("POST", "/translate", body)[0], 400)
        self.assertEqual(server.request("POST", "/translate", iter([b"a" * 100_000] * 20))[0], 413)
        self.assertEqual(server.request("GET", "/absent")[0], 404)
        self.assertIn(b" 400 ", self.connect(server, b"\x16\x03\x01 not HTTP\r\n\r\n").recv(100))
        self.assertEqual(server.translate(GERMAN), ENGLISH)

    def test_slow_clients_are_dropped_and_hold_up_nobody(self):
        server = self.serve("model --max-queue 1", preexec_fn=cap_memory)
        head = b"POST /translate HTTP/1.1\r\nHost: localhost\r\nContent-Length: 100\r\n"
        slow_head, slow_body = self.connect(server, head), self.connect(server, head + b"\r\nq=")
        self.assertEqual(server.translate(GERMAN), ENGLISH)
        idle = [self.connect(server) for _ in range(511)]
        self.assertEqual(server.request("GET", "/health")[0], 503)
        self.assertIn(b" 408 ", slow_body.recv(100))
        self.assertEqual((slow_head.recv(100), idle[0].recv(100)), (b"", b""))
        wait_until(lambda: server.request("GET", "/health")[0] == 200)

    def test_too_many_requests_get_503(self):
        server = self.serve("model --max-queue 2 --timeout 3600", preexec_fn=cap_memory)
        with ThreadPoolExecutor(12) as pool:
            answers = list(pool.map(lambda _: server.post("/translate", q=LONG_TEXT), range(12)))
        self.assertEqual({status for status, _ in answers}, {200, 503})
        self.assertEqual(server.translate(GERMAN), ENGLISH)

    def test_a_request_that_takes_too_long_gets_503(self):
        server = self.serve("model --timeout 1 --max-text 16000000")
        status, answer = server.post("/translate", q=LONG_TEXT * 150, alternatives=20)
        self.assertEqual(status, 503)
        self.assertIn("within 1 s", answer["error"])
        wait_until(lambda: server.post("/translate", q=GERMAN)[0] == 200)

    def test_a_signal_lets_the_requests_under_way_finish(self):
        server = self.serve()
        body = json.dumps({"q": GERMAN, "source": "de", "target": "en"}).encode()
        head = f"POST /translate HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: {len(body)}\r\n\r\n"
        connection = self.connect(server, head.encode())
        self.assertIn(b" 100 ", connection.recv(100))
        server.process.send_signal(signal.SIGINT)
        wait_until(lambda: "shutting down" in server.log.read_text())
        connection.sendall(body)
        with connection.makefile("rb") as answer:
            self.assertIn(ENGLISH.encode(), answer.read())
        self.assertEqual(server.process.wait(PATIENCE), 0)
