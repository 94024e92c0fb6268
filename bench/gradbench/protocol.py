"""Answers GradBench's messages by running the programs in evals/. TALUS names another compiler than build/bin/talus."""
import ast
import json
import os
import struct
import subprocess
import sys
import tempfile
from array import array
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
MODES = ("rr", "rf", "fr", "ff")
FUNCTIONS = {
    "hello": ("square", "double"),
    "llsq": ("primal", "gradient"),
    "lse": ("primal", "gradient"),
    "det": ("primal", "gradient"),
    "ode": ("primal", "gradient"),
    "kmeans": ("cost", "dir"),
    "gmm": ("objective", "jacobian"),
    "ba": ("objective", "jacobian"),
    "particle": MODES,
    "saddle": MODES,
}
NPY_MAGIC = b"\x93NUMPY\x01\x00"

Message = dict[str, Any]
Table = list[list[float]]


class Refusal(Exception):
    """A message that cannot be answered, with the reason."""


def write_table(path: Path, value: Any) -> None:
    rows = value if isinstance(value, list) else [value]
    if not rows or not isinstance(rows[0], list):
        rows = [rows]
    header = repr({"descr": "<f8", "fortran_order": False, "shape": (len(rows), len(rows[0]))}).encode() + b"\n"
    if any(len(row) != len(rows[0]) for row in rows):
        raise Refusal(f"the rows of '{path.stem}' differ in length")
    body = b"".join(array("d", row).tobytes() for row in rows)
    path.write_bytes(NPY_MAGIC + struct.pack("<H", len(header)) + header + body)


def read_table(path: Path) -> Table:
    data = path.read_bytes()
    start = len(NPY_MAGIC) + 2
    end = start + struct.unpack_from("<H", data, len(NPY_MAGIC))[0]
    rows, columns = ast.literal_eval(data[start:end].decode())["shape"]
    values = array("d", data[end:]).tolist()
    return [values[row * columns:(row + 1) * columns] for row in range(rows)]


def shaped(module: str, tables: dict[str, Table], inputs: Message) -> Any:
    """The outputs as the eval wants them."""
    if module == "ba" and "vector" in tables:
        *errors, weight = tables["vector"][0]
        return {"reproj_error": {"elements": errors, "repeated": inputs["p"]},
                "w_err": {"element": weight, "repeated": inputs["p"]}}
    if module == "ba":
        return {name: row if name == "vals" else [int(x) for x in row] for name, (row,) in tables.items()}
    if "alpha" in tables:
        return tables | {"alpha": tables["alpha"][0]}
    if "value" in tables:
        return tables["value"][0][0]
    return tables["vector"][0] if "vector" in tables else tables["matrix"]


def run(command: list[Any]) -> str:
    done = subprocess.run([str(part) for part in command], capture_output=True, text=True, stdin=subprocess.DEVNULL)
    if done.returncode != 0:
        raise Refusal(done.stderr.strip() or f"{command[0]} ended with status {done.returncode}")
    return done.stdout


class Tool:
    def __init__(self, folder: Path) -> None:
        self.program = folder / "evals"

    def define(self, module: str) -> None:
        if module not in FUNCTIONS:
            raise Refusal(f"the module '{module}' is not implemented")
        if not self.program.exists():
            talus = os.environ.get("TALUS", HERE.parents[1] / "build" / "bin" / "talus")
            run([talus, "build", HERE / "evals" / "Main.talus", "-o", self.program])

    def evaluate(self, module: str, function: str, given: Any) -> Message:
        self.define(module)
        if function not in FUNCTIONS[module]:
            raise Refusal(f"the module '{module}' has no function '{function}'")
        inputs = dict(given) if isinstance(given, dict) else {"x": given}
        runs, seconds = int(inputs.pop("min_runs", 1)), float(inputs.pop("min_seconds", 0))
        with tempfile.TemporaryDirectory() as folder:
            for name, value in inputs.items():
                if not name.isidentifier():
                    raise Refusal(f"'{name}' is not the name of an input")
                write_table(Path(folder, f"{name}.npy"), value)
            times = run([self.program, module, function, folder, runs, seconds]).split()
            tables = {path.stem.removeprefix("out-"): read_table(path) for path in Path(folder).glob("out-*.npy")}
        return {"output": shaped(module, tables, inputs),
                "timings": [{"name": "evaluate", "nanoseconds": round(float(time) * 1e9)} for time in times]}

    def answer(self, message: Message) -> Message:
        match message["kind"]:
            case "start":
                return {"tool": "talus"}
            case "define":
                self.define(message["module"])
                return {"success": True}
            case "evaluate":
                return {"success": True} | self.evaluate(message["module"], message["function"], message["input"])
        return {}

    def reply(self, line: str) -> Message:
        identity = None
        try:
            message = json.loads(line)
            identity = message["id"]
            return {"id": identity} | self.answer(message)
        except KeyError as missing:
            reason = f"the message has no {missing}"
        except (Refusal, OSError) as error:
            reason = str(error)
        except (ValueError, TypeError, OverflowError) as error:
            reason = f"the message is malformed: {error}"
        return {"id": identity, "success": False, "error": reason}


def serve() -> None:
    with tempfile.TemporaryDirectory() as folder:
        tool = Tool(Path(folder))
        for line in sys.stdin:
            if line.strip():
                print(json.dumps(tool.reply(line)), flush=True)
