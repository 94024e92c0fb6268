"""A small client of `talus lsp`, for the tests and the benchmark."""
import json
import os
import re
import select
import subprocess
from pathlib import Path
from types import TracebackType
from typing import Any

#: A value of the protocol.
Json = Any
SECONDS_TO_WAIT = 300


class Refused(Exception):
    def __init__(self, error: Json) -> None:
        super().__init__(error["message"])
        self.code: int = error["code"]


def frame(body: bytes) -> bytes:
    return b"Content-Length: %d\r\n\r\n" % len(body) + body


def encode(message: Json) -> bytes:
    """A byte that is not UTF-8, which Python holds as a lone surrogate, goes as that byte."""
    return json.dumps(message, ensure_ascii=False).encode(errors="surrogateescape")


def position_at(text: str, offset: int) -> Json:
    lines = re.split(r"\r\n|\r|\n", text[:offset])
    return {"line": len(lines) - 1, "character": len(lines[-1].encode("utf-16-le", "surrogatepass")) // 2}


def offset_at(text: str, position: Json) -> int:
    start: int = [0, *(found.end() for found in re.finditer(r"\r\n|\r|\n", text))][position["line"]]
    before = text[start:].encode("utf-16-le", "surrogatepass")[:2 * position["character"]]
    return start + len(before.decode("utf-16-le", "surrogatepass"))


def apply_edits(text: str, edits: Json) -> str:
    spans = [(offset_at(text, each["range"]["start"]), offset_at(text, each["range"]["end"]), each["newText"])
             for each in edits]
    for start, end, replacement in sorted(spans, reverse=True):
        text = text[:start] + replacement + text[end:]
    return text


class Client:
    """On leaving a `with`, it shuts the server down, and expects the status 0."""

    def __init__(self, talus: Path | str, root: Path | None) -> None:
        """With no `root`, the server is not yet initialized."""
        self.process = subprocess.Popen([talus, "lsp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
        assert self.process.stdin and self.process.stdout
        self.input, self.output = self.process.stdin, self.process.stdout
        os.set_blocking(self.input.fileno(), False)
        self.unread = bytearray()
        self.last_number = 0
        #: The texts and the versions of the open files.
        self.texts: dict[Path, str] = {}
        self.versions: dict[Path, int] = {}
        #: By URI, the newest diagnostics that have come and were not yet asked for.
        self.published: dict[str, Json] = {}
        if root:
            self.request("initialize", {"rootUri": root.as_uri(), "capabilities": {}})
            self.notify("initialized", {})

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        with self.process:
            if error:
                self.process.kill()
            elif self.process.returncode is None:
                self.request("shutdown", None)
                self.notify("exit", None)
                assert self.process.wait(SECONDS_TO_WAIT) == 0

    def transfer(self, unsent: bytes = b"") -> bytes:
        """Reads or writes some bytes, and gives what is left to write. Doing both keeps the pipes from filling."""
        readable, writable, _ = select.select([self.output], [self.input] if unsent else [], [], SECONDS_TO_WAIT)
        assert readable or writable, "the server is silent"
        if readable:
            received = os.read(self.output.fileno(), 1 << 16)
            assert received, f"the server ended with the status {self.process.wait()}"
            self.unread += received
        return unsent[os.write(self.input.fileno(), unsent):] if writable else unsent

    def write(self, data: bytes) -> None:
        while data:
            data = self.transfer(data)

    def receive(self) -> Json:
        while True:
            header = re.match(rb"Content-Length: (\d+)\r\n\r\n", self.unread)
            if header and len(self.unread) >= (end := header.end() + int(header[1])):
                break
            self.transfer()
        message = json.loads(self.unread[header.end():end].decode())
        del self.unread[:end]
        if message.get("method") == "textDocument/publishDiagnostics":
            self.published[message["params"]["uri"]] = message["params"]
        return message

    def notify(self, method: str, parameters: Json) -> None:
        self.write(frame(encode({"jsonrpc": "2.0", "method": method, "params": parameters})))

    def request(self, method: str, parameters: Json) -> Json:
        self.last_number += 1
        self.write(frame(encode({"jsonrpc": "2.0", "id": self.last_number, "method": method, "params": parameters})))
        while (message := self.receive()).get("id") != self.last_number:
            pass
        if "error" in message:
            raise Refused(message["error"])
        return message["result"]

    def next_version(self, path: Path) -> Json:
        self.last_number += 1
        self.versions[path] = self.last_number
        return {"uri": path.as_uri(), "version": self.last_number}

    def open(self, path: Path, text: str) -> None:
        self.texts[path] = text
        self.notify("textDocument/didOpen", {"textDocument": {**self.next_version(path), "text": text}})

    def close(self, path: Path) -> None:
        del self.texts[path]
        self.notify("textDocument/didClose", {"textDocument": {"uri": path.as_uri()}})

    def edit(self, path: Path, start: int, end: int, replacement: str) -> None:
        text = self.texts[path]
        change = {"range": {"start": position_at(text, start), "end": position_at(text, end)}, "text": replacement}
        self.texts[path] = text[:start] + replacement + text[end:]
        self.notify("textDocument/didChange", {"textDocument": self.next_version(path), "contentChanges": [change]})

    def diagnostics(self, path: Path) -> Json:
        """Waits for the next that are about the file's present text."""
        while (published := self.published.pop(path.as_uri(), {})).get("version") != self.versions[path]:
            self.receive()
        return published["diagnostics"]

    def ask(self, feature: str, path: Path, offset: int = 0, **more: Json) -> Json:
        place = {"textDocument": {"uri": path.as_uri()}, "position": position_at(self.texts[path], offset)}
        return self.request("textDocument/" + feature, place | more)

    def resident_bytes(self) -> int:
        return int(Path(f"/proc/{self.process.pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
