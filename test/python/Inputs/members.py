import contextlib
import copy
import ctypes
import dataclasses
import inspect
import io
import os
import pickle
import signal
import subprocess
import sys
import threading
import unittest
from pathlib import Path

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

import talus
from fixtures import shapes

model = talus.load(Path(__file__).with_name("Members.talus"))
Vec3 = model.Vec3
POINTS = np.arange(6.0).reshape(2, 3)
SWIRLED = [Vec3(1, 0, 2), Vec3(4, 15, 5)]


def allocated_bytes():
    class Counts(ctypes.Structure):
        _fields_ = [("words", ctypes.c_size_t * 10)]

    words = ctypes.CFUNCTYPE(Counts)(("mallinfo2", ctypes.CDLL(None)))().words
    mapped, in_use = words[4], words[7]
    return mapped + in_use


class Members(unittest.TestCase):
    def test_constants_and_properties(self):
        self.assertEqual((model.scale, model.names, Vec3.unit), (2.5, ["a", "b"], Vec3(1, 0, 0)))
        self.assertEqual((Vec3(2, 3, 6).length, model.Side.left.sign, Vec3.diagonal(2)), (7, -1, Vec3(2, 2, 2)))
        with self.assertRaisesRegex(AttributeError, "only read .*Vec3.length"):
            Vec3.unit.length = 2
        with self.assertRaisesRegex(AttributeError, "'Vec3.each' cannot be called from Python"):
            Vec3.unit.each

    def test_methods(self):
        v, other = Vec3(1, 2), Vec3(3, 4, 0)
        self.assertEqual((v.z, v.weighted(other), Vec3.weighted(v, other, k=1)), (7, 55, 11))
        self.assertEqual(v.weighted.gradient(other, 2), (Vec3(6, 8, 0), 11))
        self.assertIsNone(v.grow(3))
        v.height += 2
        self.assertEqual(v, Vec3(3, 2, 9))

    def test_defaults_and_optionals(self):
        self.assertEqual((model.label(count=1), model.label("b", 2, "c")), ("a 1 none", "b 2 c"))
        self.assertEqual(str(inspect.signature(model.scaled)), "(x, factor=<default>)")
        self.assertEqual((model.scaled([1, 2]), model.scaled.gradient([1, 2])[1]), (3, None))
        self.assertEqual((model.scaled.gradient([1, 2], 5)[1], model.scaled.jvp([1], along=([2], None))), (3, (1, 2)))
        assert_array_equal(model.firstOver([None, [1], [2, 3]], 2), [2, 3])
        self.assertIsNone(model.firstOver([None, [1]], 2))
        with self.assertRaisesRegex(TypeError, "label: missing .*'count'"):
            model.label("b")
        with self.assertRaisesRegex(TypeError, "scaled: 'factor' must be Double"):
            model.scaled([1], "two")

    def test_members_survive_a_pickle(self):
        task = pickle.dumps((Vec3(2, 3, 6), model.Side.left, Vec3.weighted))
        script = "import pickle, sys; v, side, f = pickle.load(sys.stdin.buffer); print(v.length, side.sign, f(v, v))"
        done = subprocess.run([sys.executable, "-c", script], input=task, stdout=subprocess.PIPE, check=True)
        self.assertEqual(done.stdout, b"7.0 -1.0 65.0\n")

    def test_compiled_text_keeps_its_own_methods(self):
        first, second = (talus.compile(f"public struct S {{ public var a: Int\n public func f() -> Int {{ {n} }} }}")
                         for n in (1, 2))
        self.assertEqual((first.S(0).f(), second.S(0).f(), first.S(0) == second.S(0)), (1, 2, True))
        with self.assertRaisesRegex(talus.CompileError, r"^Fit.talus:2:\d+: error: .*'unknown'"):
            talus.compile("\npublic func f() -> Int { unknown }", name="Fit")


class Bulk(unittest.TestCase):
    def test_structs(self):
        named = np.array([(2, 1, 0), (5, 4, 3)], [("z", "f4"), ("y", "i4"), ("x", "f8")])
        for points in POINTS, np.asfortranarray(POINTS), POINTS.astype(int), named, [Vec3(0, 1, 2), Vec3(3, 4, 5)]:
            self.assertEqual(model.swirl(points), SWIRLED)
        assert_array_equal(model.swirl(model.swirl(POINTS)), [[0, 2, 2], [15, 20, 5]])
        assert_array_equal(model.swirl.vjp(POINTS, np.ones((2, 3)))[1], [[2, 1, 1], [5, 1, 4]])
        self.assertEqual(np.shape(model.swirl(np.empty((0, 3)))), (0, 3))
        self.assertEqual((model.stretch(POINTS[1:])[0].x, POINTS[1, 0]), (6, 3))
        with self.assertRaisesRegex(ValueError, r"swirl: 'points' must be \[Vec3\], of the shape \(n, 3\)"):
            model.swirl(np.ones((3, 2)))

    def test_fields_of_several_types(self):
        items = [model.Tagged(True, 0.5, Vec3(1, 2, 3), 2**40), model.Tagged(False, 2, Vec3(4, 5, 6), -1)]
        array = np.asarray(model.toggled(items))
        self.assertEqual((list(array["isOn"]), list(array["place"]["y"])), ([False, True], [2, 5]))
        self.assertEqual(model.toggled(array), [dataclasses.replace(item, count=item.count + 2) for item in items])

    def test_a_result_serves_as_a_list(self):
        self.assertIsInstance(model.swirl(POINTS), list)
        for use in (list, copy.copy, copy.deepcopy, lambda rows: [] + rows, lambda rows: rows[:] + [],
                    lambda rows: pickle.loads(pickle.dumps(rows)), lambda rows: sorted(rows, key=lambda v: v.x)):
            self.assertEqual(use(model.swirl(POINTS)), SWIRLED)
        rows = model.swirl(POINTS)
        rows[0].y = 9
        rows.append(Vec3(1, 1, 1))
        assert_array_equal(rows, [[1, 9, 2], [4, 15, 5], [1, 1, 1]])
        self.assertEqual([v.x for v in model.swirl(rows)], [9, 15, 1])

    def test_nested_arrays(self):
        blocks = np.arange(24).reshape(2, 3, 4)
        assert_array_equal(model.same(blocks), blocks)
        assert_array_equal(model.same(blocks)[1][2], blocks[1, 2])
        self.assertEqual(np.shape(model.same(np.empty((2, 0, 4), int)))[:2], (2, 0))
        ragged = [[[1], [2, 3]], [], [[4]]]
        self.assertEqual([[list(row) for row in block] for block in model.same(ragged)], ragged)

    def test_masks_are_refused(self):
        masked = np.ma.masked_array(POINTS, POINTS == 4)
        for call in (lambda: shapes.cubes(masked[1]), lambda: model.swirl(masked), lambda: shapes.ragged(masked),
                     lambda: shapes.cubes([1.0, np.ma.masked]), lambda: shapes.half(np.ma.masked),
                     lambda: shapes.apply(shapes.Layer(list(masked), [1, 1], 1, 0), [1, 2, 3]),
                     lambda: talus.vmap(shapes.cubes)(masked)):
            self.assertRaisesRegex(ValueError, "' has masked entries", call)
        self.assertEqual(shapes.cubes(masked[0]), 9)


class Vmap(unittest.TestCase):
    def test_every_derivative(self):
        cubes = shapes.cubes
        for call, extra in [(cubes, ()), (cubes.gradient, ()), (cubes.jacobian, ()), (cubes.hessian, ()),
                            (cubes.hvp, (POINTS + 1,)), (cubes.jvp, (POINTS + 1,))]:
            found = talus.vmap(call)(POINTS, *extra)
            assert_allclose(np.transpose(found) if type(found) is tuple else found, list(map(call, POINTS, *extra)))
        values, slopes = talus.vmap(cubes.vjp)(POINTS, seed=[1, 2])
        assert_allclose((values, slopes[:, 2]), [[9, 216], [12, 150]])

    def test_axes(self):
        assert_allclose(talus.vmap(shapes.cubes.gradient, in_axes=1, out_axes=-1)(POINTS), 3 * POINTS**2)
        table = talus.vmap(talus.vmap(shapes.element, (None, 0)), (0, None))(POINTS, np.array([2, 0, 1]))
        assert_allclose(table, POINTS[:, [2, 0, 1]] + 10)
        self.assertEqual(talus.vmap(shapes.cubes.gradient)(np.empty((0, 3))).shape, (0, 3))

    def test_structs(self):
        gradient = talus.vmap(shapes.energy.gradient, (shapes.Spring(0, None), None))
        springs, forces = gradient(shapes.Spring([2, 4], 1), [0, 3])
        assert_allclose((springs.restLength, forces[:, 1]), [[-4, -8], [4, 8]])
        assert_allclose(talus.vmap(model.swirl)(np.stack([POINTS, POINTS]))[1], model.swirl(POINTS))
        assert_allclose(talus.vmap(Vec3(1, 2).weighted)(Vec3([1, 2], [0, 1], [0, 0])), [5, 20])

    def test_errors(self):
        for error, message, call in [
            (ValueError, "'weights' has 3 items, but .* 2", lambda: talus.vmap(shapes.weighted)(POINTS, POINTS.T)),
            (ValueError, "element: 'index' has no axis 0", lambda: talus.vmap(shapes.element)(POINTS, 1)),
            (ValueError, "upTo: 'value' has 3 elements, where 2", lambda: talus.vmap(model.upTo)([2, 3])),
            (ValueError, "an entry for each of the 1", lambda: talus.vmap(shapes.cubes, (0, 0))(POINTS)),
            (talus.StopError, "Shapes.talus:48: index 9", lambda: talus.vmap(shapes.element)(POINTS, [0, 9])),
            (TypeError, "vmap takes a Talus function", lambda: talus.vmap(len)),
        ]:
            with self.subTest(message), self.assertRaisesRegex(error, message):
                call()


class Sessions(unittest.TestCase):
    def test_print_goes_to_pythons_output(self):
        with contextlib.redirect_stdout(io.StringIO()) as output:
            talus.vmap(model.say)([1, 2])
        self.assertEqual(output.getvalue(), "é 1\né 2\n")
        output.close()
        with contextlib.redirect_stdout(output), self.assertRaisesRegex(ValueError, "closed file"):
            model.say(1)

    def test_ctrl_c(self):
        def interrupt_all():
            for call in model.spin, model.spinOnThreads, model.spinInProducts, talus.vmap(model.spin):
                signal.signal(signal.SIGINT, signal.default_int_handler)
                timer = threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT))
                timer.start()
                with self.assertRaises(KeyboardInterrupt):
                    threading.Event().wait(0.001)
                    call(1.0 if isinstance(call, talus.Function) else [3.0, 1.0])
                timer.join()

        interrupt_all()
        before = allocated_bytes()
        interrupt_all()
        self.assertLess(allocated_bytes() - before, 1_000_000)
        self.assertEqual(model.spinOnThreads(3), 12)


unittest.main()
