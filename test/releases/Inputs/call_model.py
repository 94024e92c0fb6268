"""Calls the module Model, from the shared library or the pickle that the argument names."""
import pickle
import sys
import unittest
from pathlib import Path

from numpy.testing import assert_array_equal

import talus

path = Path(sys.argv[1])
if path.suffix == ".pickle":
    model, by_points, spring, ends = pickle.loads(path.read_bytes())
else:
    model = talus.load_library(path)
    by_points, spring, ends = model.energy.wrt("points"), model.Spring(stiffness=2, restLength=1), "fixed"
POINTS = [0.0, 3.0]


class Model(unittest.TestCase):
    def test_values(self):
        self.assertEqual(spring, model.Spring(stiffness=2, restLength=1))
        self.assertEqual(model.energy(spring, POINTS), 4)
        self.assertEqual(model.corner([[1, 2], [3, 4]], ends, "é"), (3, "é!"))

    def test_derivatives(self):
        slope, forces = model.energy.gradient(spring, POINTS)
        self.assertEqual(slope, model.Spring.TangentVector(stiffness=2))
        assert_array_equal(forces, [-4, 4])
        assert_array_equal(by_points.gradient(spring, POINTS), [-4, 4])
        self.assertEqual(by_points.jvp(spring, POINTS, [0, 0.5]), (4, 2))
        assert_array_equal(by_points.vjp(spring, POINTS, 3)[1], [-12, 12])
        assert_array_equal(model.energy.hessian(spring, POINTS), [[0, -2, 2], [-2, 2, -2], [2, -2, 2]])

    def test_stop(self):
        with self.assertRaisesRegex(talus.StopError, r"^Model.talus:13: the range's lower bound, 1, is above"):
            model.energy(spring, [])
        self.assertEqual(model.energy(spring, POINTS), 4)

    def test_pickles_again(self):
        function, value = pickle.loads(pickle.dumps((by_points, spring)))
        assert_array_equal(function.gradient(value, POINTS), [-4, 4])


unittest.main(argv=sys.argv[:1])
