import ctypes
import dataclasses
import pickle
import subprocess
import sys
import tempfile
import threading
import tracemalloc
import unittest
from pathlib import Path

import numpy as np
from numpy.testing import assert_allclose

import talus
from fixtures import shapes

X = np.array([1.0, 2.0])
LAYER = shapes.Layer(weights=[[1, 2], [3, 4]], bias=[1, 1], scale=0.5, mode="doubled")


def load_text(text, name="Inline"):
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder) / f"{name}.talus"
        source.write_text(text)
        return talus.load(source)


def resident_bytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * 4096


class Derivatives(unittest.TestCase):
    def test_every_operator(self):
        cubes = shapes.cubes
        self.assertEqual(cubes(X), 9)
        assert_allclose(cubes.gradient(X), [3, 12])
        self.assertEqual(cubes.value_and_gradient(x=X)[0], 9)
        self.assertEqual(cubes.jvp(X, along=[1, 10]), (9, 123))
        assert_allclose(cubes.vjp(X, 2)[1], [6, 24])
        assert_allclose(cubes.jacobian(X), [[3, 12]])
        assert_allclose(cubes.hessian(X), [[6, 0], [0, 12]])
        assert_allclose(cubes.hvp(X, [1, 10]), [6, 120])

    def test_several_parameters(self):
        spring = shapes.Spring(stiffness=2, restLength=1)
        d_spring, d_points = shapes.energy.gradient(spring, [0, 1.5, 2])
        self.assertEqual(d_spring, shapes.Spring(0.25, 0))
        assert_allclose(d_points, [-1, 2, -1])
        assert_allclose(shapes.energy.wrt("points").gradient(spring, [0, 1.5, 2]), d_points)
        self.assertEqual(shapes.energy.jvp(spring, [0, 1.5, 2], along=(shapes.Spring(4, 0), [0, 1, 0])), (0.5, 3))

    def test_tangent_leaves_out_what_has_no_derivative(self):
        value, (d_layer, d_x) = shapes.apply.vjp(LAYER, X, seed=[1, 0])
        assert_allclose(value, [6, 12])
        self.assertIsInstance(d_layer, shapes.Layer.TangentVector)
        self.assertEqual([field.name for field in dataclasses.fields(d_layer)], ["weights", "bias"])
        assert_allclose(d_layer.weights, [[1, 2], [0, 0]])
        assert_allclose(d_x, [1, 2])

    def test_missing_derivative_says_what_it_needs(self):
        with self.assertRaisesRegex(TypeError, "exports no hessian.*order: 2"):
            shapes.weighted.hessian(X, X)
        with self.assertRaisesRegex(ValueError, "exports derivatives with respect to"):
            shapes.weighted.wrt("weights")


class Conversions(unittest.TestCase):
    def test_layouts(self):
        unaligned = np.frombuffer(b"\0" + X.tobytes(), offset=1)
        strided = np.array([2.0, 1.0])[::-1]
        for x in ([1, 2], (1.0, 2.0), range(1, 3), strided, X.astype("f4"), X.astype(">f8"), unaligned):
            self.assertEqual(shapes.cubes(x), 9)
        self.assertEqual(shapes.cubes([]), 0)
        self.assertEqual(shapes.cubes.gradient([]).shape, (0,))
        by_columns = dataclasses.replace(LAYER, weights=np.asfortranarray([[1.0, 2], [3, 4]]))
        assert_allclose(shapes.apply(by_columns, X), [6, 12])

    def test_contiguous_arrays_are_not_copied(self):
        x = np.ones(1_000_000)
        tracemalloc.start()
        before = resident_bytes()
        self.assertEqual(shapes.cubes(x), x.size)
        self.assertLess(tracemalloc.get_traced_memory()[1] + resident_bytes() - before, x.nbytes / 4)
        tracemalloc.stop()

    def test_inout_gives_a_new_value(self):
        x = X.copy()
        assert_allclose(shapes.squareInPlace(x), [1, 4])
        assert_allclose(x, X)
        assert_allclose(shapes.squareInPlace.jacobian(x), [[2, 0], [0, 4]])

    def test_other_types(self):
        self.assertEqual([list(row) for row in shapes.ragged.gradient([[1], [2, 3], []])], [[2], [4, 6], []])
        self.assertEqual((shapes.half(3), shapes.half_2(np.int32(3)), shapes.nothing()), (1.5, 1, None))
        self.assertEqual(shapes.energy({"stiffness": 2, "restLength": 1}, [0, 3]), 4)
        text, springs, flags = shapes.describe("größe", [4, 5], True)
        self.assertEqual((text, springs[1], list(flags)), ("größe 2", shapes.Spring(5, 1), [True, False]))


class Errors(unittest.TestCase):
    def test_bad_arguments_name_the_parameter(self):
        for error, message, call in [
            (TypeError, r"cubes: 'x' must be \[Double\], not str", lambda: shapes.cubes("text")),
            (TypeError, "'x' must be .* complex128", lambda: shapes.cubes(X + 1j)),
            (ValueError, r"'x' must be .* rank 1, but its shape is \(2, 2\)", lambda: shapes.cubes(np.eye(2))),
            (TypeError, "'index' must be Int, not float", lambda: shapes.element(X, 1.0)),
            (TypeError, "'index' must be Int", lambda: shapes.element(X, 2**70)),
            (TypeError, "'spring' must be Spring.* lacks 'stiffness'", lambda: shapes.energy(3, X)),
            (TypeError, "'spring.restLength' must be Double", lambda: shapes.energy(shapes.Spring(1, None), X)),
            (ValueError, r"'rows\[1\]' must be \[Double\]", lambda: shapes.ragged([[1], 2])),
            (ValueError, "'layer.mode' must be a case", lambda: shapes.apply(dataclasses.replace(LAYER, mode=7), X)),
            (ValueError, r"'along_x' must have the shape \(2,\), not \(1,\)", lambda: shapes.cubes.jvp(X, [1])),
            (ValueError, r"'seed' must have the shape \(2,\)", lambda: shapes.apply.vjp(LAYER, X, [1, 2, 3])),
            (TypeError, r"takes the arguments \(x\), but 2", lambda: shapes.cubes(X, X)),
            (AttributeError, "'generic' cannot be called .* it is generic", lambda: shapes.generic),
            (AttributeError, "no public function, constant or type 'hidden'", lambda: shapes.hidden),
        ]:
            with self.subTest(message), self.assertRaisesRegex(error, message):
                call()

    def test_stop_names_the_line(self):
        with self.assertRaisesRegex(talus.StopError, "Shapes.talus:48: index 5"):
            shapes.element.gradient(X, 5)
        self.assertEqual(shapes.element(X, 1), 12)

    def test_endless_recursion_stops(self):
        deep = load_text("public func deep(_ x: Double) -> Double { sin(deep(x + 1)) }").deep
        with self.assertRaisesRegex(talus.StopError, "stack"):
            deep(0)

    def test_compile_error_holds_the_diagnostics(self):
        with self.assertRaisesRegex(talus.CompileError, r"Inline.talus:1:\d+: error: .*'unknown'"):
            load_text("public func f() -> Int { unknown }")

    @unittest.skipIf(hasattr(ctypes.CDLL(None), "__asan_init"), "ASan holds freed memory back")
    def test_calls_do_not_grow_the_process(self):
        def work():
            for _ in range(10_000):
                shapes.apply.vjp(LAYER, X, X)
                shapes.describe("name", [1], False)
                self.assertRaises(talus.StopError, shapes.element.gradient, X, 2)

        work()
        before = resident_bytes()
        work()
        self.assertLess(resident_bytes() - before, 100_000)


class Processes(unittest.TestCase):
    def test_other_threads_run_during_a_call(self):
        # The call ends only once the main thread has moved a file position, which it cannot do without the GIL.
        wait = load_text("""@extern(c) func lseek(_ file: Int, _ offset: Int, _ from: Int) -> Int
            public func wait(_ file: Int) -> Bool {
                let _ = lseek(file, 1, 0)
                let start = now()
                while now() < start + 60 { if lseek(file, 0, 1) == 2 { return true } }
                return false
            }""").wait
        with tempfile.TemporaryFile(buffering=0) as file:
            answers = []
            thread = threading.Thread(target=lambda: answers.append(wait(file.fileno())))
            thread.start()
            while file.tell() != 1:
                pass
            file.seek(2)
            thread.join()
        self.assertEqual(answers, [True])

    def test_pickle_works_in_another_process(self):
        task = pickle.dumps((shapes.apply, dataclasses.replace(LAYER, mode=shapes.Mode.doubled)))
        script = "import pickle, sys; f, layer = pickle.load(sys.stdin.buffer); print(f(layer, [1, 2]))"
        done = subprocess.run([sys.executable, "-c", script], input=task, stdout=subprocess.PIPE, check=True)
        self.assertEqual(done.stdout, b"[ 6. 12.]\n")

    def test_an_edit_is_loaded(self):
        self.assertEqual([load_text(f"public func f() -> Int {{ {n} }}").f() for n in (1, 2, 1)], [1, 2, 1])


unittest.main()
