"""The server's life, and its answers to messages that are not what the protocol says."""
import os
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path

from harness.lsp_client import Client, Json, Refused, encode, frame

TALUS = os.environ["TALUS"]
PARSE_ERROR, INVALID_REQUEST, NO_METHOD, INVALID_PARAMETERS, NOT_INITIALIZED = -32700, -32600, -32601, -32602, -32002
INITIALIZE = frame(encode({"id": 1, "method": "initialize", "params": {}}))


class Messages(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.client = self.enterContext(Client(TALUS, self.folder))
        self.path = self.folder / "Main.talus"

    def expect_service(self) -> None:
        self.client.open(self.path, "let answer = 42\n")
        self.assertIn("let answer: Int", self.client.ask("hover", self.path, 5)["contents"]["value"])

    def expect_refusal(self, code: int, text: str, method: str, parameters: Json) -> None:
        with self.assertRaisesRegex(Refused, text) as caught:
            self.client.request(method, parameters)
        self.assertEqual(caught.exception.code, code)

    def test_malformed_messages(self) -> None:
        for data, code in [(frame(b"{"), PARSE_ERROR), (frame(b""), PARSE_ERROR), (frame(b"\xff\xfe"), PARSE_ERROR),
                           (frame(b"[" * 1_000_000), PARSE_ERROR), (b"Content-Length: -1\r\n\r\n", PARSE_ERROR),
                           (b"Content-Length: " + b"9" * 30 + b"\r\n\r\n", PARSE_ERROR),
                           (b"hello\r\n\r\n", PARSE_ERROR), (frame(b"[]"), INVALID_REQUEST),
                           (frame(b'{"id": 1}'), INVALID_REQUEST),
                           (frame(b'{"id": {}, "method": "shutdown"}'), INVALID_REQUEST)]:
            self.client.write(data)
            self.assertEqual(self.client.receive()["error"]["code"], code, data[:40])
        self.expect_service()

    def test_a_length_that_is_too_short(self) -> None:
        self.client.write(b'Content-Length: 5\r\n\r\n{"id": 1, "method": "shutdown"}')
        self.assertEqual(self.client.receive()["error"]["code"], PARSE_ERROR)
        self.expect_service()

    def test_other_headers_and_single_bytes(self) -> None:
        body = b'{"id": "a", "method": "unknown"}'
        for byte in b"content-length:%d\r\nContent-Type: application/vscode-jsonrpc\r\n\r\n" % len(body) + body:
            self.client.write(bytes([byte]))
        self.assertEqual(self.client.receive()["id"], "a")

    def test_unknown_and_incomplete_requests(self) -> None:
        self.client.notify("$/unknown", {})
        self.expect_refusal(NO_METHOD, "no method 'textDocument/unknown'", "textDocument/unknown", {})
        self.expect_refusal(INVALID_REQUEST, "too late", "initialize", {})
        self.expect_refusal(INVALID_PARAMETERS, "must be an object", "textDocument/hover", None)
        place = {"textDocument": {"uri": self.path.as_uri()}, "position": {"line": -1, "character": 0}}
        self.expect_refusal(INVALID_PARAMETERS, "'line' must be a number", "textDocument/hover", place)
        place["position"] = {"line": 10 ** 12, "character": 10 ** 12}
        self.assertIsNone(self.client.request("textDocument/hover", place))

    def test_a_faulty_edit_changes_nothing(self) -> None:
        self.client.open(self.path, "let answer = 42\n")
        self.client.diagnostics(self.path)
        self.client.notify("textDocument/didChange", {"textDocument": {"uri": self.path.as_uri()},
                                                      "contentChanges": [{"text": "gone"}, 7]})
        self.assertIn("a change must be an object", self.client.receive()["params"]["message"])
        self.assertEqual(self.client.ask("documentSymbol", self.path)[0]["name"], "answer")

    def test_text_that_is_not_utf8(self) -> None:
        text = "// caf\udce9\nlet  answer = 42\n"
        self.client.open(self.path, text)
        (error,) = self.client.diagnostics(self.path)
        self.assertIn("UTF-8", error["message"])
        self.assertEqual(error["range"]["start"], {"line": 0, "character": 6})
        self.assertIn("Int", self.client.ask("hover", self.path, text.index("answer"))["contents"]["value"])
        self.assertIsNone(self.client.ask("formatting", self.path))

    def test_a_buffer_that_is_no_file(self) -> None:
        self.client.notify("textDocument/didOpen", {"textDocument": {"uri": "untitled:Untitled-1", "text": "print(x)"}})
        published = self.client.receive()["params"]
        self.assertEqual(published["uri"], "untitled:Untitled-1")
        self.assertIn("'x'", published["diagnostics"][0]["message"])

    def test_a_crash_costs_one_answer(self) -> None:
        self.client.open(self.path, "print(gradient(at: 1.0) { sin($0) })\n" * 20_000)
        server = self.client.process.pid
        while not (jobs := "".join(each.read_text() for each in Path(f"/proc/{server}/task").glob("*/children"))):
            self.assertIsNone(self.client.process.poll())
        os.kill(int(jobs), signal.SIGSEGV)
        self.assertIn("internal error", self.client.diagnostics(self.path)[0]["message"])
        self.expect_service()

    def test_cancelling(self) -> None:
        request = frame(encode({"id": "slow", "method": "workspace/symbol", "params": {"query": ""}}))
        self.client.write(request + frame(encode({"method": "$/cancelRequest", "params": {"id": "slow"}})))
        self.assertEqual(self.client.receive()["error"]["code"], -32800)
        self.expect_service()

    def test_many_requests_at_once(self) -> None:
        self.client.write(b"".join(frame(encode({"id": -number, "method": "workspace/symbol", "params": {"query": ""}}))
                                   for number in range(30)))
        self.assertEqual(sorted(-self.client.receive()["id"] for _ in range(30)), list(range(30)))


class Endings(unittest.TestCase):
    def test_a_request_before_the_start(self) -> None:
        with Client(TALUS, None) as client:
            with self.assertRaises(Refused) as caught:
                client.request("shutdown", None)
            self.assertEqual(caught.exception.code, NOT_INITIALIZED)
            client.request("initialize", {})

    def test_no_shutdown(self) -> None:
        leaves = INITIALIZE + frame(b'{"method": "exit"}')
        for data in [b"", b"Content-Length: 99\r\n\r\n{", leaves, bytes(range(256)) * 999]:
            self.assertEqual(subprocess.run([TALUS, "lsp"], input=data, capture_output=True, timeout=300).returncode, 1)

    def test_the_editor_stops_reading(self) -> None:
        reading, writing = os.pipe()
        os.close(reading)
        done = subprocess.run([TALUS, "lsp"], input=INITIALIZE, stdout=writing, stderr=subprocess.PIPE, timeout=300)
        os.close(writing)
        self.assertEqual(done.returncode, 1)


if __name__ == "__main__":
    unittest.main()
