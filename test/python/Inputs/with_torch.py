import unittest

import torch
from torch.autograd import gradcheck

import talus
from fixtures import shapes


def variable(values, dtype=torch.float64):
    return torch.tensor(values, dtype=dtype, requires_grad=True)


class WithTorch(unittest.TestCase):
    def test_gradcheck(self):
        x = variable([0.3, 1.2])
        apply, energy = shapes.apply.as_torch(), shapes.energy.as_torch()
        self.assertTrue(gradcheck(talus.as_torch(shapes.cubes), x))
        self.assertTrue(gradcheck(shapes.squareInPlace.as_torch(), x))
        self.assertTrue(gradcheck(lambda x: shapes.step.as_torch()(x)[1], variable(3.0)))
        self.assertTrue(gradcheck(shapes.ragged.as_torch(), variable([[1.0, 2], [3, 4]])))
        self.assertTrue(gradcheck(lambda k, x: energy(shapes.Spring(k, 0.1), x), (variable(2.0), x)))
        self.assertTrue(gradcheck(lambda w, b, x: apply(shapes.Layer(w, b, 0.5, "plain"), x),
                                  (variable([[1.0, 2], [3, 4]]), variable([1.0, 1]), x)))

    def test_single_precision(self):
        x = variable([1.0, 2.0], torch.float32)
        (2 * shapes.element.as_torch()(x, 1)).backward()
        self.assertEqual((x.grad.dtype, x.grad.tolist()), (torch.float32, [0, 2]))

    def test_no_silent_zero(self):
        x = variable([1.0, 2.0])
        with self.assertRaisesRegex(TypeError, "no derivative with respect to 'weights'"):
            shapes.weighted.as_torch()(x, x)
        (gradient,) = torch.autograd.grad(shapes.cubes.as_torch()(x), x, create_graph=True)
        with self.assertRaisesRegex(RuntimeError, "differentiate twice"):
            (gradient.sum() + x.sum()).backward()

    def test_stop(self):
        with self.assertRaisesRegex(talus.StopError, "Shapes.talus:48"):
            shapes.element.as_torch()(variable([1.0]), 3)


unittest.main()
