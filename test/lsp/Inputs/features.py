"""Each feature of the server, case by case. In a source here, ‸ is the cursor, and «» surround an expected range."""
import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path
from urllib.parse import unquote

from harness.lsp_client import Client, Json, Refused, apply_edits, offset_at

TALUS = os.environ["TALUS"]
SHAPES = """\
/// A round thing.
public struct Circle: Differentiable {
    /// In metres.
    public var radius: Double
    var secret = 0.0
    public init(radius: Double) { self.radius = radius }
    public func scaled(by factor: Double, limit: Double = 10) -> Circle { Circle(radius: min(radius * factor, limit)) }
}

public enum Colour { case red, grey(level: Double) }

/** Of the disc. */
@differentiable(reverse, order: 2)
public func area(of circle: Circle) -> Double { 3 * circle.radius * circle.radius }
public func area(of side: Double) -> Double { side * side }
func hidden() {}
"""


def plain(marked: str) -> str:
    return re.sub("[‸«»]", "", marked)


class Case(unittest.TestCase):
    maxDiff = None

    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()
        self.client = self.enterContext(Client(TALUS, self.folder))
        self.main, self.shapes = self.folder / "Main.talus", self.folder / "Shapes.talus"
        self.shapes.write_text(SHAPES)

    def ask(self, feature: str, marked: str, **more: Json) -> Json:
        self.client.open(self.main, plain(marked))
        return self.client.ask(feature, self.main, len(plain(marked.split("‸")[0])), **more)

    def marked(self, ranges: list[Json]) -> str:
        """The main file, with «» around the ranges."""
        edits = [{"range": {"start": each[end], "end": each[end]}, "newText": mark}
                 for each in ranges for end, mark in [("start", "«"), ("end", "»")]]
        return apply_edits(self.client.texts[self.main], edits)


class Diagnostics(Case):
    def check(self, marked: str) -> Json:
        self.client.open(self.main, plain(marked))
        errors = [each for each in self.client.diagnostics(self.main) if each["severity"] == 1]
        self.assertEqual(self.marked([each["range"] for each in errors]), marked)
        return errors

    def test_files_as_editors_save_them(self) -> None:
        source = 'let é = ("😀", «missing»)\nfunc f() {\n\tlet n: Int = «"😀\\(é)"»\n\tprint(n)\n}\n'
        for marked in ["\ufeff" + source, source.strip(), *(source.replace("\n", end) for end in ("\r\n", "\r"))]:
            self.check(marked)

    def test_types_are_checked_beside_a_syntax_error(self) -> None:
        self.check("func f() -> Int { 1 + «*» 2 }\nfunc g() -> Int { f() + «missing» }\n")

    def test_source_that_looks_like_a_message(self) -> None:
        self.check('print("Main.talus:1:1: error: no", «missing»)\n')

    def test_a_missing_import(self) -> None:
        self.check("import «Nowhere»\n")

    def test_an_error_in_an_import_shows_at_the_import(self) -> None:
        self.shapes.write_text("\npublic func f() -> Int { missing }\n")
        (self.folder / "Middle.talus").write_text("import Shapes\n")
        (error,) = self.check("\nimport «Middle»\n")
        self.assertRegex(error["message"], "^Shapes.talus:2: .*'missing'")
        self.assertEqual(error["relatedInformation"][0]["location"]["uri"], self.shapes.as_uri())

    def test_unsaved_imports_count_until_they_are_closed(self) -> None:
        self.check("import Shapes\nprint(«extra»())\n")
        self.client.open(self.shapes, SHAPES + "public func extra() -> Int { 1 }\n")
        self.assertEqual(self.client.diagnostics(self.main), [])
        self.client.close(self.shapes)
        self.assertEqual(len(self.client.diagnostics(self.main)), 1)

    def test_bad_settings_are_named_with_their_line(self) -> None:
        settings = self.folder / "talus.toml"
        settings.write_text("\nimport-folder = []\n")
        (error,) = self.check("«print»(1)\n")
        self.assertRegex(error["message"], "^talus.toml:2: there is no setting")
        settings.write_text("")
        self.client.notify("workspace/didChangeWatchedFiles", {"changes": [{"uri": settings.as_uri(), "type": 2}]})
        self.assertEqual(self.client.diagnostics(self.main), [])


class Hover(Case):
    def expect(self, marked: str, *parts: str) -> None:
        with self.subTest(marked):
            text = (self.ask("hover", marked) or {"contents": {"value": ""}})["contents"]["value"]
            for part in parts:
                self.assertIn(part, text)

    def test_inferred_types(self) -> None:
        self.expect("var ‸x = [1.0]", "var x: [Double]")
        self.expect("func f() { for (i, ‸v) in [Float(1)].enumerated() { print(i, v) } }", "v: Float")
        self.expect("print([1].map { ‸$0 > 1 })", "$0: Int")
        self.expect("let p = (a: 1, b: true)\nprint(p.‸b)", "b: Bool")
        self.expect("func f<T: Real>(_ x: ‸T) {}", "<T: Real>")
        self.expect("func f(_ x: inout Int) { ‸x += 1 }", "x: inout Int")

    def test_doc_comments(self) -> None:
        self.expect("/// One.\r\n///\r\n/// Two.\r\nfunc f() {}\r\n‸f()", "func f()\n```\n\nOne.\n\nTwo.")
        self.expect("import Shapes\nprint(Circle(radius: 1).‸radius)", "var radius: Double", "In metres.",
                    "From `Shapes`")
        self.assertNotIn("Far", self.ask("hover", "/// Far.\n\nfunc ‸f() {}")["contents"]["value"])

    def test_derivatives(self) -> None:
        self.expect("import Shapes\nprint(‸area(of: Circle(radius: 1)))", "func area(of circle: Circle) -> Double",
                    "Of the disc.", "Exports derivatives with respect to `circle`: forward and reverse, up to order 2.")
        self.expect("import Shapes\nprint(‸area(of: 2))", "of side: Double", "Exports no derivatives.")
        self.expect("func ‸f(_ x: Double) -> Double { x }\n@derivative(of: f)\n"
                    "func rule(_ x: Double) -> (value: Double, pullback: (Double) -> Double) { (x, { $0 }) }",
                    "hand-written pullback `rule`")

    def test_the_library(self) -> None:
        self.expect("print(‸gradient(at: [1.0]) { $0[0] })", "func gradient<T: Differentiable", "`T` = `[Double]`")

    def test_a_module_with_no_source(self) -> None:
        subprocess.run([TALUS, "compile", "Shapes.talus", "-o", "."], cwd=self.folder, check=True)
        self.shapes.unlink()
        self.expect("import Shapes\nprint(‸area(of: Circle(radius: 1)))", "Of the disc.", "up to order 2")

    def test_beside_errors(self) -> None:
        self.expect("func f(x: Double) {\n    let y = x * 2\n    missing(‸y, \n", "let y: Double")
        self.expect("func f() {\n    if true {\n}\nfunc g() -> Int { 1 }\nlet ‸z = g()\n", "let z: Int")

    def test_nothing(self) -> None:
        for marked in ["‸", "// a ‸comment", 'let a = 1\nprint("‸a")', "print(‸missing)"]:
            self.assertIsNone(self.ask("hover", marked))


class Completion(Case):
    def labels(self, marked: str, wanted: list[str]) -> set[str]:
        """As an editor does, it asks again with more letters if the list is incomplete."""
        found = self.ask("completion", marked)
        if isinstance(found, list):
            return {each["label"] for each in found}
        assert found["isIncomplete"]
        labels = {each["label"] for each in found["items"]}
        return labels.union(*(self.labels(marked.replace("‸", name + "‸"), []) for name in set(wanted) - labels))

    def expect(self, marked: str, present: str, absent: str = "") -> None:
        with self.subTest(marked):
            labels = self.labels(marked, present.split() + absent.split())
            self.assertEqual(set(present.split()) - labels, set())
            self.assertEqual(set(absent.split()) & labels, set())

    def test_members(self) -> None:
        self.expect("import Shapes\nfunc f(c: Circle) {\n    c.‸\n}", "radius scaled move", "secret area count init")
        self.expect("import Shapes\nfunc f(c: [Circle]) {\n    print(c[0].scaled(by: 2).ra‸", "radius", "scaled")
        self.expect("import Shapes\nfunc f(c: Circle?) { if c?.‸ {} }", "radius")
        self.expect("import Shapes\nlet g = gradient(at: Circle(radius: 1)) { $0.‸ }", "radius")
        self.expect("import Shapes\nlet g = gradient(at: Circle(radius: 1)) { area(of: $0) }\ng.‸", "radius", "limit")
        self.expect('let a = [1.0]\nprint("\\(a.‸)")', "count sum append")
        self.expect("let a = [true]\na.‸", "count", "sum mean")
        self.expect("let p = (x: 1, 2)\np.‸", "x 1")
        self.expect("Double.‸", "pi infinity", "squareRoot")
        self.expect("import Shapes\nShapes.‸", "area Circle", "hidden sin")

    def test_cases(self) -> None:
        self.expect("import Shapes\nlet c: Colour = .‸", "red grey")
        self.expect("import Shapes\nfunc f(_ c: Colour, _ n: Int) {}\nf(.‸", "red grey")
        self.expect("import Shapes\nfunc f(c: Colour) {\n    switch c {\n    case .‸\n    }\n}", "red grey")
        self.expect("import Shapes\nfunc f(c: Colour) -> Bool { c == .‸ }", "red")
        self.expect("print(gradient(at: [1.0], using: .‸) { $0[0] })", "reverse")

    def test_names_in_sight(self) -> None:
        self.expect("import Shapes\nfunc f(größe: Int) {\ndo { let inner = 1 }\nlet early = 1\n‸\nlet late = 2\n}",
                    "größe early f area sin Circle return let", "inner late hidden _vjp")
        self.expect("struct S {\n    var field = 1\n    func f() -> Int { fi‸ }\n}", "field")
        self.expect("@testable import Shapes\nhi‸", "hidden")

    def test_types_modules_attributes_and_labels(self) -> None:
        self.expect("import Shapes\nfunc f<T>(x: ‸) {}", "T Circle Double", "area sin")
        self.expect("struct S: Diff‸ {}", "Differentiable")
        self.expect("import ‸", "Shapes Optimize Testing", "Main Core")
        self.expect("@‸\nfunc f() {}", "differentiable derivative", "_transparent")
        self.expect("import Shapes\nCircle(radius: 1).scaled(by: 2, ‸)", "limit:", "by:")

    def test_nothing(self) -> None:
        for marked in ["// a‸", 'print("a‸")', "let x = 1.‸", "let x = 12‸", "func ‸"]:
            self.assertEqual(self.ask("completion", marked), [], marked)

    def test_details(self) -> None:
        (item,) = self.ask("completion", "import Shapes\nCircle(radius: 1).radi‸")
        self.assertEqual((item["detail"], item["documentation"]["value"]), ("var radius: Double", "In metres."))


class SignatureHelp(Case):
    def test_the_active_parameter(self) -> None:
        for marked, expected in [
            ("import Shapes\nCircle(radius: 1).scaled(‸", "by factor: Double"),
            ("import Shapes\nCircle(radius: 1).scaled(by: max(1, 2), ‸)", "limit: Double = 10"),
            ("import Shapes\nprint(Circle(radius:‸))", "radius: Double"),
            ("import Shapes\nprint(area(of: 2‸))", "of side: Double"),
            ("import Shapes\nlet c = Colour.grey(‸", "level: Double"),
            ("struct P { var é: Int; var y: Float }\nP(é: 1, ‸", "y: Float"),
            ("func f(g: (Int, Bool) -> Int) {\n    g(1, ‸\n}", "Bool"),
            ("func f(a: Int = 1, b: Int = 2) {}\nf(b: ‸)", "b: Int = 2"),
        ]:
            with self.subTest(marked):
                signature = self.ask("signatureHelp", marked)["signatures"][0]
                start, end = signature["parameters"][signature["activeParameter"]]["label"]
                self.assertEqual(signature["label"][start:end], expected)
        self.assertIsNone(self.ask("signatureHelp", "print(1)‸"))


class Definitions(Case):
    def test_other_files(self) -> None:
        for use, file, line in [
            ("print(‸area(of: 2))", "Shapes", "area(of side"),
            ("print(‸area(of: Circle(radius: 1)))", "Shapes", "area(of circle"),
            ("print(‸Circle(radius: 1))", "Shapes", "init(radius"),
            ("func f(c: ‸Circle) {}", "Shapes", "Circle: Differentiable"),
            ("print(Circle(radius: 1).scaled(‸by: 1))", "Shapes", "by factor"),
            ("let c: Colour = .‸grey(level: 1)", "Shapes", "grey(level"),
            ("func f(t: Circle.TangentVector) { print(t.‸radius) }", "Shapes", "radius: Double\n"),
            ("print(‸gradient(at: 1.0, 2.0) { $0 * $1 })", "Derivatives",
             "gradient<T: Differentiable, U: Differentiable, R"),
            ("func f(m: ‸Matrix<Double>) {}", "Matrix", "Matrix<"),
            ("print(‸sin(1.0))", "", "sin"),
            ("import Optimize\nfunc f(a: ‸Adam) {}", "Adam", "Adam {"),
        ]:
            with self.subTest(use):
                (location,) = self.ask("definition", "import Shapes\n" + use)
                path = Path(unquote(location["uri"].removeprefix("file://")))
                text = path.read_text()
                self.assertEqual(text[offset_at(text, location["range"]["start"]):][:len(line)], line)
                self.assertIn(file, path.stem)

    def test_within_the_library(self) -> None:
        (location,) = self.ask("definition", "print(‸gradient(at: 1.0) { $0 })")
        path = Path(unquote(location["uri"].removeprefix("file://")))
        self.client.open(path, path.read_text())
        self.assertEqual(self.client.diagnostics(path), [])
        call = path.read_text().index("valueWithGradient(at: x, of: f).gradient")
        (further,) = self.client.ask("definition", path, call)
        self.assertLess(further["range"]["start"]["line"], location["range"]["start"]["line"])


class Renaming(Case):
    def test_every_use_and_no_other(self) -> None:
        for marked in [
            "func f() {\n    let «‸x» = 1\n    do { let x = 2; print(x) }\n    print(\"x \\(«x»)\")  // x\n}",
            "func «f»(_ x: Int) {}\nfunc f(_ x: Bool) {}\n«‸f»(1)\nf(true)\nlet g: (Int) -> Void = «f»",
            "struct P { var «‸x»: Int; func f() -> Int { «x» + self.«x» } }\nprint(P(«x»: 1).«x», (x: 1, y: 2).x)",
            "struct «‸P» { static func f() -> Self { «P»() } }\nextension «P» {}\nlet p: [«P»] = [«P».f(), .init()]",
            "struct P: Differentiable { var «‸x»: Double }\nprint(gradient(at: P(«x»: 1)) { $0.«x» }.«x»)\n"
            "print(P.TangentVector(«x»: 1))",
            "protocol A { func «‸f»() }\nstruct S: A { func «f»() {} }\nfunc g<T: A>(t: T) { t.«f»(); S().«f»() }",
            "enum E { case «‸a»(Int), b }\nswitch E.«a»(1) {\ncase .«a»(let n): print(n)\ncase .b: break\n}",
            "func f(«‸x»: Int?) { if let «x» { print(«x») } }\nf(«x»: 1)",
            "func f(«‸by» x: Int) { print(x) }\nf(«by»: 1)",
            "func f<«‸T»>(x: «T») -> [«T»] where «T»: Real { [«T»(1)] }",
            "@differentiable(reverse, wrt: «x»)\nfunc f(_ «‸x»: Double, _ y: Double) -> Double { «x» * y }",
            "func «‸f»(_ x: Double) -> Double { x }\n@derivative(of: «f»)\n"
            "func r(_ x: Double) -> (value: Double, pullback: (Double) -> Double) { («f»(x), { $0 }) }",
            "func f() { var «‸t» = 0; for i in 0..<3 { «t» += i }; [1].forEach { «t» += $0 }; swap(&«t», &«t») }",
        ]:
            with self.subTest(marked):
                edits = self.ask("rename", marked, newName="neu")["changes"][self.main.as_uri()]
                self.assertEqual(self.marked([each["range"] for each in edits]), marked.replace("‸", ""))

    def test_refusals(self) -> None:
        for marked, name, reason in [
            ("let ‸x = 1", "func", "cannot be a name"),
            ("let ‸x = 1", "a b", "cannot be a name"),
            ("print(‸sin(1.0))", "sine", "standard library"),
            ("import ‸Shapes", "Forms", "name of its file"),
            ("struct S { ‸init() {} }", "make", "the language gives"),
            ("struct S: CustomStringConvertible { var ‸description: String { \"\" } }", "text", "required by"),
            ("let ‸x = 1\nlet y = 2", "y", "would have an error"),
            ("let y = 1\nfunc f() {\n    let ‸x = 2\n    print(x, y)\n}", "y", "change their meaning"),
            ("func f(_ ‸x: Int) { for y in 0..<2 { print(x, y) } }", "y", "change their meaning"),
            ("struct S { var ‸x = 1 }\nprint(missing.x)", "y", "correct them first"),
        ]:
            with self.subTest(marked), self.assertRaisesRegex(Refused, reason):
                self.ask("rename", marked, newName=name)


class Formatting(Case):
    def test_edits_give_what_the_command_gives(self) -> None:
        for text in ["let a = 1\nlet  é=\"😀\"\nlet c = 3\n", "\ufefflet a = 1\r\nlet b = 2\r\n", "let a = 1",
                     "\n\nlet a = 1\n\n\n", "let a = 1\n", "let a = 1\n\n\n\nlet a = 1\n"]:
            expected = subprocess.check_output([TALUS, "format", "-"], input=text.encode())
            self.assertEqual(apply_edits(text, self.ask("formatting", text)), expected.decode())
        self.assertIsNone(self.ask("formatting", "let  a = (\n"))


if __name__ == "__main__":
    unittest.main()
