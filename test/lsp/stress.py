#!/usr/bin/python3
"""Gives the language server half-typed and damaged text. It must answer every request, with no internal error.

    stress.py prefixes [--every N]               each prefix of every example, or each Nth
    stress.py fuzz [--seconds S] [--cases N]     the repository's sources, changed at random, and damaged messages
"""
import argparse
import itertools
import random
import re
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "test"))
from harness.lsp_client import Client, Json, Refused, encode, frame  # noqa: E402

REQUEST_FAILED, INTERNAL_ERROR = -32803, -32603
FEATURES = ["hover", "completion", "signatureHelp", "definition", "references", "documentHighlight", "prepareRename",
            "rename", "documentSymbol", "formatting"]
PIECE = re.compile(r"\w+|\s+|.", re.S)
ODD_TEXTS = ["\udcff", "\udce2", "\0", "\ufeff", "\r\n", "\r", "é", "😀", "\u202e", '"', '"""', "\\(", "/*", "*/", "`",
             "///", "$0", "@", "_cursor_", "(" * 300, *"{}()[]<>.,:;?!&=_"]
ODD_VALUES: list[Json] = [None, True, -1, 0, 2 ** 70, 1e308, 0.5, "", "\0", "file://", "file:///%", "untitled:1", [],
                          {}, [[]], [None], "file:///"]


class Session:
    def __init__(self, client: Client, keep: Path | None) -> None:
        self.client, self.keep = client, keep
        self.counts: Counter[str] = Counter()

    def fault(self, path: Path, what: str) -> None:
        self.counts["faults"] += 1
        name = f"{self.counts['faults']}-{path.name}"
        print(f"{name}, from {path}: {what}", flush=True)
        if self.keep:
            self.keep.mkdir(parents=True, exist_ok=True)
            (self.keep / name).write_text(self.client.texts[path], errors="surrogateescape")

    def check(self, path: Path) -> None:
        self.counts["texts"] += 1
        for each in self.client.diagnostics(path):
            if "internal error" in each["message"]:
                self.fault(path, each["message"])

    def ask(self, feature: str, path: Path, offset: int) -> None:
        self.counts["requests"] += 1
        try:
            self.counts["answers that hold something"] += bool(self.client.ask(feature, path, offset, newName="fresh"))
        except Refused as refusal:
            if refusal.code != REQUEST_FAILED:
                self.fault(path, f"{feature} at {offset}: {refusal}")


def type_examples(session: Session, every: int) -> None:
    features = itertools.cycle(["completion", "hover", "completion", "signatureHelp", "documentSymbol", "definition",
                                "documentHighlight"])
    for path in sorted(ROOT.glob("examples/**/*.talus")):
        text = path.read_text()
        session.client.open(path, "")
        for start in range(0, len(text), every):
            session.client.edit(path, start, start, text[start:start + every])
            session.check(path)
            session.ask(next(features), path, start + every)
        session.client.close(path)


def damage_text(rng: random.Random, client: Client, path: Path) -> int:
    """Makes one edit, and gives its place."""
    text = client.texts[path]
    pieces = [found.span() for found in (re.finditer(r".*\n", text) if rng.random() < 0.25 else PIECE.finditer(text))]
    start, end = rng.choice(pieces or [(0, 0)])
    other = text[slice(*rng.choice(pieces or [(0, 0)]))]
    line_end = (text + "\n").find("\n", start)
    start, end, replacement = rng.choice([(start, end, ""), (start, end, other), (start, start, other),
                                          (start, line_end, ""), (start, start, rng.choice(ODD_TEXTS))])
    client.edit(path, start, end, replacement)
    return start


def damaged(rng: random.Random, value: Json) -> Json:
    if not isinstance(value, dict | list) or rng.random() < 0.2:
        return rng.choice(ODD_VALUES)
    if isinstance(value, list):
        return [damaged(rng, each) for each in value]
    key = rng.choice(list(value))
    return {**value, key: damaged(rng, value[key])}


def send_damaged_message(rng: random.Random, session: Session, path: Path) -> None:
    """`path` is open, and the message may leave it in any state."""
    place = {"line": rng.randrange(40), "character": rng.randrange(40)}
    parameters = {"textDocument": {"uri": path.as_uri(), "text": "let x = 1", "version": 0}, "position": place,
                  "newName": "y", "contentChanges": [{"range": {"start": place, "end": place}, "text": "."}]}
    method = rng.choice([*FEATURES, "didOpen", "didChange", "didSave", "didClose"])
    message = {"method": "textDocument/" + method, "params": parameters} | ({"id": "odd"} if method in FEATURES else {})
    body = bytearray(encode(damaged(rng, message)))
    if rng.random() < 0.2:
        body[rng.randrange(len(body))] = rng.randrange(256)
    session.client.write(frame(bytes(body)))
    session.counts["damaged messages"] += 1
    session.client.write(frame(encode({"id": "last", "method": "unknown"})))
    while (answer := session.client.receive()).get("id") != "last":
        if answer.get("error", {}).get("code") == INTERNAL_ERROR:
            session.fault(path, f"{body!r}: {answer}")


def fuzz(session: Session, folder: Path, seeds: range, seconds: float) -> None:
    parts = ("examples", "test/programs", "test/sema", "test/syntax")
    sources = [path for part in parts for path in sorted((ROOT / part).rglob("*.talus")) if path.stat().st_size < 6000]
    deadline = time.monotonic() + seconds
    for seed in itertools.takewhile(lambda _: time.monotonic() < deadline, seeds):
        rng = random.Random(seed)
        source = rng.choice(sources)
        # The copy has the source's neighbours, and no more, since a search for references reads them all.
        path = folder / str(seed) / source.name
        path.parent.mkdir()
        text = source.read_text(errors="surrogateescape")
        for name in re.findall(r"import (\w+)", text):
            if (neighbour := source.with_name(name + ".talus")).exists():
                path.with_name(neighbour.name).write_bytes(neighbour.read_bytes())
        session.client.open(path, text)
        for _ in range(4):
            place = damage_text(rng, session.client, path)
            session.check(path)
            names = [found.end() for found in re.finditer(r"\w+", session.client.texts[path])]
            for offset in (place, place + 1, rng.choice(names or [0])):
                session.ask(rng.choice(FEATURES), path, offset)
        for _ in range(3):
            send_damaged_message(rng, session, path)
        session.client.close(path)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("kind", choices=["prefixes", "fuzz"])
    parser.add_argument("--talus", type=Path, default=ROOT / "build/bin/talus")
    parser.add_argument("--every", type=int, default=1)
    parser.add_argument("--first", type=int, default=0, help="the seed of the first case")
    parser.add_argument("--cases", type=int, default=10 ** 9)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--keep", type=Path, help="a folder for the texts that showed a fault")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Client(arguments.talus, Path(folder, "empty")) as client:
        session = Session(client, arguments.keep)
        if arguments.kind == "prefixes":
            type_examples(session, arguments.every)
        else:
            fuzz(session, Path(folder), range(arguments.first, arguments.first + arguments.cases), arguments.seconds)
    faults = session.counts.pop("faults", 0)
    print(*(f"{count} {what}" for what, count in session.counts.items()), f"{faults} faults", sep=", ")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
