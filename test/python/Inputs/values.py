import copy
import pickle
import subprocess
import sys
import unittest
import warnings
from pathlib import Path
from unittest import mock

import numpy as np
import scipy.optimize
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal

import talus

FOLDER = Path(__file__).parent
optics = talus.load(FOLDER / "Optics.talus")
bench = talus.load(FOLDER / "Bench.talus")
Shape, Surface, Pair = optics.Shape, optics.Surface, optics.Pair
LENS = [Surface(Shape.sphere(2), 3), Surface(Shape.plane), Surface(Shape.asphere(4, [5, 6]), 7)]
MIXTURE = optics.Mixture(LENS, 99, np.asfortranarray([[8, 9], [10, 11]]), 12 + 13j, 14, np.array([[15, 16], [17, 18]]),
                         (99, 19), [[20], [], [21, 22]])


def run_elsewhere(script, task):
    return subprocess.run([sys.executable, "-c", f"import pickle, sys, talus\n{script}"], input=task, cwd=FOLDER,
                          stdout=subprocess.PIPE, check=True).stdout.decode()


class Payloads(unittest.TestCase):
    def test_both_ways(self):
        shapes = [Shape.plane, Shape.sphere(curvature=2), None, Shape.asphere(1, [2, 3], 4)]
        self.assertEqual(optics.same(shapes), shapes)
        self.assertEqual(optics.same(["plane", {"sphere": {"curvature": 2}}]), shapes[:2])
        self.assertIs(optics.bent(0), Shape.plane)
        self.assertNotEqual(Shape.sphere(1), Shape.asphere(1))
        self.assertEqual(repr(shapes[:2]), "[Shape.plane, Shape.sphere(curvature=2)]")

    def test_match(self):
        def describe(shape):
            match shape:
                case Shape.plane:
                    return "plane"
                case Shape.sphere(curvature):
                    return curvature
                case Shape.asphere(_, order=order):
                    return order

        shapes = [optics.bent(0), optics.bent(3), Shape.asphere(1), bench.Shape.plane, bench.flipped(LENS[0]).shape]
        self.assertEqual(list(map(describe, shapes)), ["plane", 9, 2, "plane", -2])
        self.assertTrue(all(isinstance(shape, Shape) for shape in shapes))

    def test_members(self):
        self.assertEqual([surface.shape.curvature for surface in LENS], [2, 0, 26])
        self.assertIs(Shape.sphere(1).polish(), Shape.plane)

    def test_cases_that_share_slots(self):
        x, y = (Pair(*(Pair(Pair(k, k + 1), Pair(k + 2, k + 3)) for k in (n, n + 4))) for n in (0, 8))
        self.assertEqual(optics.turned(optics.Wide.a(x, y)), optics.Wide.b(y, x))
        self.assertEqual(optics.turned(optics.Wide.b(x, y)), optics.Wide.c(x, ["é"]))
        self.assertEqual(optics.turned(optics.Wide.c(y, ["a"])), optics.Wide.a(y, y))

    def test_derivatives(self):
        Slope, Slopes = Shape.TangentVector, Surface.TangentVector
        self.assertEqual(optics.power.gradient(LENS), [Slopes(Slope.sphere(3), 2), Slopes(Slope.plane, 0),
                                                       Slopes(Slope.asphere(7, [14, 14]), 26)])
        self.assertEqual(optics.bent.vjp(3, Slope.sphere(1)), (Shape.sphere(9), 6))
        self.assertEqual(optics.bent.vjp(3, Shape.sphere(1))[1], 6)
        self.assertEqual(optics.score.gradient(optics.Outcome.missed(4), 1), (optics.Outcome.TangentVector.missed, 4))
        with self.assertRaisesRegex(ValueError, "'seed' must be the case 'sphere'"):
            optics.bent.vjp(3, Slope.plane)

    def test_a_computed_property_has_derivatives(self):
        self.assertEqual(Surface.power.gradient(LENS[0]).thickness, 2)

    def test_errors(self):
        for error, message, call in [
            (TypeError, r"'shapes\[0\]' must be Shape, not float", lambda: optics.same([1.0])),
            (ValueError, "must be a case of Shape, not 'cone'", lambda: optics.same(["cone"])),
            (TypeError, "must be Shape.sphere.* lacks 'curvature'", lambda: optics.same(["sphere"])),
            (TypeError, r"'shapes\[0\].curvature' must be Double", lambda: optics.same([Shape.sphere("x")])),
            (TypeError, "make one of its cases: plane, sphere, asphere", Shape),
            (AttributeError, "curvatur", lambda: setattr(Shape.sphere(1), "curvatur", 2)),
            (AttributeError, "'Tree' cannot be used .* indirect; pass", lambda: optics.Tree),
            (AttributeError, "'depth' cannot be called .* the type Tree", lambda: optics.depth),
            (AttributeError, r"'Source' cannot be used .* \(Double\) -> Double, which is a", lambda: optics.Source),
            (AttributeError, "'Unused' cannot be used .* generic; add", lambda: optics.Unused),
            (AttributeError, "no public function, constant or type 'Wide'; if it is in an imp", lambda: bench.Wide),
        ]:
            with self.subTest(message), self.assertRaisesRegex(error, message):
                call()


class Structs(unittest.TestCase):
    def test_through_an_import(self):
        self.assertEqual((bench.rings(bench.Setup()), bench.Shape.asphere(1).order), (3, 2))
        self.assertEqual(bench.Surface("plane"), Surface("plane", 1, 5, "air"))
        self.assertEqual(bench.flipped(LENS[0]).power, -2)

    def test_equality_of_arrays(self):
        for terms in [], [1.0], [1.0, 2]:
            shape = Shape.asphere(0, np.array(terms))
            self.assertTrue(Surface(shape) == copy.deepcopy(Surface(shape)) == Surface(Shape.asphere(0, terms)))
            for other in np.array([*terms, 1]), [*terms, 1], np.array([terms]), 1.0, None:
                self.assertIs(shape == Shape.asphere(0, other), False)

    def test_a_misspelt_field(self):
        class Labelled(Surface):
            pass

        surface = Surface(Shape.plane)
        with self.assertWarnsRegex(UserWarning, "no field 'thicknes'.* did you mean 'thickness'"):
            surface.thicknes = 2
        with warnings.catch_warnings(action="error"):
            surface.thickness = surface._note = Labelled(Shape.plane).label = 3
        self.assertEqual((surface.thicknes, surface.thickness), (2, 3))

    def test_a_list_does_not_pose_as_an_array(self):
        points = optics.refilled(MIXTURE, np.zeros(22)).points
        self.assertRaisesRegex(AttributeError, "numpy.asarray", lambda: points.shape)
        self.assertRaisesRegex(TypeError, "numpy.asarray", lambda: points[:, 0])
        self.assertEqual((np.shape(points), len(3 * points)), ((2, 2), 6))

    def test_one_string_of_flags(self):
        text = "import Optics\npublic func root(_ x: Double) -> Double { sqrt(x) }"
        with self.assertRaisesRegex(talus.StopError, "(?i)nan"):
            talus.compile(text, import_folders=str(FOLDER), flags="--trap-nan --cpu native").root(-1)


class Pickles(unittest.TestCase):
    def test_data_is_small_and_compiles_nothing(self):
        with mock.patch("subprocess.run", None):
            task = pickle.dumps(LENS)
            self.assertEqual(pickle.loads(task), LENS)
        self.assertLess(len(task), 600)
        self.assertIs(type(pickle.loads(task)[0]), Surface)
        self.assertIs(pickle.loads(task)[1].shape, Shape.plane)

    def test_members_come_with_the_module(self):
        script = """lens = pickle.load(sys.stdin.buffer)
try: lens[0].power
except AttributeError as error: print(lens[0].shape, error)
optics = talus.load("Optics.talus")
print(lens[0].power, isinstance(lens[0], optics.Surface), optics.power(lens))"""
        self.assertRegex(run_elsewhere(script, pickle.dumps(LENS)),
                         r"^Shape.sphere\(curvature=2\) .*the module 'Optics', which .* not loaded\n6.0 True 188.0\n$")

    def test_a_value_keeps_to_its_build(self):
        text = "public struct S: Differentiable {{ {} public var a: Double\n public var {}: Int {{ {} }} }}"
        old, new = (talus.compile(text.format(*words)) for words in [("", "n", 1), ("@noDerivative", "m", 2)])
        value = pickle.loads(pickle.dumps(old.S(0)))
        self.assertEqual((value.n, hasattr(new.S(0), "n")), (1, False))
        self.assertEqual((len(talus.flatten(value)), len(talus.flatten(new.S(0)))), (1, 0))


class Flatten(unittest.TestCase):
    def test_the_order_is_that_of_talus(self):
        assert_array_equal(talus.flatten(MIXTURE), [2, 3, 1, *range(4, 23)])
        assert_array_equal(talus.flatten(MIXTURE), optics.scalars(MIXTURE))
        vector = np.arange(100.0, 144)[::-2]
        self.assertEqual(talus.unflatten(MIXTURE, vector), optics.refilled(MIXTURE, vector))

    def test_the_copy_shares_nothing(self):
        vector = talus.flatten(MIXTURE)
        changed = talus.unflatten(MIXTURE, vector)
        changed.grid[:] = changed.surfaces[0].thickness = 0
        assert_array_equal(vector, talus.flatten(MIXTURE))
        self.assertNotIn(0, vector)

    def test_plain_values(self):
        like = (1, [2.0, 3j], np.array([[4, 5]]), None, "text", True, optics.Setup(), scipy.sparse.eye(1) * 6)
        assert_array_equal(talus.flatten(like), [1, 2, 0, 3, 4, 5, 6])
        *same, sparse = talus.unflatten(like, np.arange(7) / 2)
        self.assertEqual((same[:2], same[2].tolist(), sparse[0, 0]), ([0, [0.5, 1 + 1.5j]], [[2, 2.5]], 3))
        self.assertEqual(same[3:], list(like[3:-1]))

    def test_with_scipy(self):
        def cost(x):
            value, gradient = optics.power.value_and_gradient(talus.unflatten(LENS, x))
            return (value - 100) ** 2, 2 * (value - 100) * talus.flatten(gradient)

        found = scipy.optimize.minimize(cost, talus.flatten(LENS), jac=True)
        self.assertAlmostEqual(optics.power(talus.unflatten(LENS, found.x)), 100, 4)
        direction = talus.unflatten(optics.power.gradient(LENS), np.arange(7))
        assert_allclose(optics.power.hessian(LENS) @ np.arange(7), talus.flatten(optics.power.hvp(LENS, direction)))

    def test_errors(self):
        for error, message, call in [
            (ValueError, r"'like' has 7 scalars, but .* \(2,\)", lambda: talus.unflatten(LENS, [1, 2])),
            (TypeError, "must hold real numbers", lambda: talus.unflatten(1.0, [1j])),
            (TypeError, "Optics.Setup, which is not Differentiable", lambda: talus.flatten(optics.Setup())),
            (TypeError, r"'value\[0\]' must be numbers, .* not dict", lambda: talus.flatten([{"a": 1}])),
            (TypeError, "flatten: 'value.thickness' must be Double", lambda: talus.flatten(Surface("plane", "x"))),
        ]:
            with self.subTest(message), self.assertRaisesRegex(error, message):
                call()


class Vmap(unittest.TestCase):
    def test_a_list_of_structs(self):
        table = [[Surface(Shape.asphere(c, [1]), t) for t in (1, 2, 3)] for c in (1, 2)]
        assert_array_equal(talus.vmap(Surface.power)(table[0]), [3, 6, 9])
        assert_array_equal(talus.vmap(Surface.power.gradient)(table[0]).shape.terms, [[2], [4], [6]])
        assert_array_equal(talus.vmap(talus.vmap(Surface.power))(table), [[3, 6, 9], [4, 8, 12]])
        assert_array_equal(talus.vmap(optics.power)(table), [18, 24])

    def test_cases(self):
        assert_array_equal(talus.vmap(optics.bent)([1, 2]).curvature, [1, 4])
        for message, call in [
            ("'value' is case 0, where case 1, 'sphere', was", lambda: talus.vmap(optics.bent)([1, 0])),
            ("items 0 and 1 differ .* of 'self.shape'", lambda: talus.vmap(Surface.power)(LENS)),
            ("one length, which is not 0", lambda: talus.vmap(Surface.power)([])),
            ("needs the axis 0", lambda: talus.vmap(Surface.power, 1)(LENS)),
        ]:
            self.assertRaisesRegex(ValueError, message, call)


unittest.main()
