#!/usr/bin/env python3
"""The language server on a file of 2,000 lines, beside `talus check` of that file. Each answer is asked for right after
an edit, so none is remembered. Then its memory, over many edits."""
import sys
import time
from collections.abc import Callable
from pathlib import Path

from timing import BENCH, benchmark, interleaved_medians, report, run

sys.path.insert(0, str(BENCH.parent / "test"))
from harness.lsp_client import Client  # noqa: E402

LINES = 2000
EDITS = 10_000
PART = """\
/// A chain of springs.
public struct Chain#: Differentiable {
    public var stiffness: Double
    public var masses: [Double]

    func force(_ stretch: Double) -> Double { stiffness * stretch + 0.1 * pow(stretch, 3) }
}

@differentiable(reverse)
public func energy#(_ chain: Chain#, at points: [Double]) -> Double {
    var total = 0.0
    for i in 1..<points.count {
        let stretch = points[i] - points[i - 1] - 1.0
        if stretch > 0 {
            total += chain.force(stretch) * stretch
        } else {
            total += chain.masses[i] * exp(-stretch)
        }
    }
    return total + dot(chain.masses, points) * 0.5
}

func describe#(_ chain: Chain#) -> String {
    let heavy = chain.masses.filter { $0 > 1 }
    return "\\(heavy.count) of \\(chain.masses.count)"
}

"""


def main() -> None:
    with benchmark(__doc__, repeats=15) as (talus, repeats), Client(talus, Path.cwd()) as client:
        path = Path("Chains.talus").resolve()
        text = "".join(PART.replace("#", str(number)) for number in range(LINES // PART.count("\n") + 1))
        path.write_text(text)
        client.open(path, text)
        assert client.diagnostics(path) == []
        client.edit(path, 0, 0, ")")
        member = text.index("chain.force", len(text) // 2) + len("chain.")

        def after_edit(get_answer: Callable[[], object]) -> Callable[[], float]:
            def measure() -> float:
                start = time.perf_counter()
                client.edit(path, 0, 1, "")
                assert get_answer()
                seconds = time.perf_counter() - start
                # The next edit mends this error. Until then the server is idle, and slows no other measurement.
                client.edit(path, 0, 0, ")")
                client.diagnostics(path)
                return seconds
            return measure

        def offers(offset: int, name: str) -> bool:
            found = client.ask("completion", path, offset)
            return any(item["label"] == name for item in (found["items"] if "items" in found else found))

        check, *answers = interleaved_medians(
            repeats, lambda: run([talus, "check", path]).seconds,
            after_edit(lambda: client.diagnostics(path) == []),
            after_edit(lambda: "func force" in client.ask("hover", path, member)["contents"]["value"]),
            after_edit(lambda: offers(member, "force")),
            after_edit(lambda: offers(member - len("chain."), "stretch")))
        report(f"talus check, {text.count(chr(10))} lines", check, "s")
        report("diagnostics / talus check", answers[0] / check, "x", "goal: at most 1.2")
        for what, seconds in zip(["hover", "completion of a member", "completion of any name"], answers[1:]):
            report(f"{what} / talus check", seconds / check, "x", "goal: at most 0.1")

        client.edit(path, 0, 1, "")
        digit = text.index("0.5", member) + 2
        sizes = []
        for count in (EDITS // 10, EDITS):
            for number in range(count):
                client.edit(path, digit, digit + 1, str(number % 9 + 1))
                if number % 20 == 0:
                    client.ask("hover", path, member)
            client.diagnostics(path)
            sizes.append(client.resident_bytes())
        report("the server's resident memory", sizes[0] / 2 ** 20, "MiB")
        report(f"its growth in {EDITS:,} more edits", (sizes[1] - sizes[0]) / 2 ** 20, "MiB", "goal: 0")


if __name__ == "__main__":
    main()
