import itertools
import pickle
import subprocess
import sys
import unittest
from pathlib import Path

import torch
from torch.autograd import gradcheck, gradgradcheck
from torch.testing import assert_close

import talus
from fixtures import shapes

nests = talus.load(Path(__file__).with_name("Nests.talus"))
TWINS = [(nests.scalar.as_torch(), lambda x, k: torch.sin(k * x[0]) * x[1]**2 + torch.exp(x[0] * x[1])),
         (nests.vector.as_torch(),
          lambda x, k: torch.stack([torch.sin(k * x[0]) * x[1], x[0]**2 * x[1], torch.exp(k * x[1])]))]


def variable(values, dtype=torch.float64):
    return torch.tensor(values, dtype=dtype, requires_grad=True)


class AgainstTorch(unittest.TestCase):
    def agree(self, transform, *args):
        for ours, theirs in TWINS:
            assert_close(transform(ours)(*args), transform(theirs)(*args), rtol=1e-11, atol=1e-12)

    def test_every_nest_of_modes(self):
        for order in 1, 2, 3:
            for modes in itertools.product((torch.func.jacfwd, torch.func.jacrev), repeat=order):
                def transform(f):
                    def nest(p):
                        return f(p[:2], p[2])
                    for mode in modes:
                        nest = mode(nest)
                    return nest
                with self.subTest(modes):
                    self.agree(transform, variable([0.3, 0.7, 1.1]).detach())

    def test_torch_func(self):
        xs, k = variable([[0.1, 0.2], [0.3, 0.4], [0.5, 0.6]]).detach(), variable(0.7).detach()
        self.agree(lambda f: torch.vmap(torch.func.grad(lambda x, k: f(x, k).sum(), (0, 1)), (0, None)), xs, k)
        self.agree(lambda f: torch.func.grad(lambda k: torch.vmap(f, (1, None))(xs.T, k).square().sum()), k)
        self.agree(lambda f: lambda x: torch.func.jvp(f, (x, k), (xs[1], k)), xs[0])
        self.agree(lambda f: torch.func.hessian(lambda x, k: f(x, k).square().sum(), (0, 1)), xs[0], k)

    def test_double_backward(self):
        for ours, _ in TWINS:
            self.assertTrue(gradcheck(ours, (variable([0.3, 0.7]), variable(1.1)), check_forward_ad=True))
            self.assertTrue(gradgradcheck(ours, (variable([0.3, 0.7]), variable(1.1)), check_fwd_over_rev=True))

    def test_complex_and_bulk(self):
        for function in nests.square, nests.power:
            self.assertTrue(gradcheck(function.as_torch(), variable(1 + 2j, torch.complex128), check_forward_ad=True))
        self.assertTrue(gradcheck(nests.turnAll.as_torch(), variable([[1.0, 2], [3, 4], [5, 6]])))

    def test_compile(self):
        def transform(f):
            def loss(x, k):
                return f(2 * x, k).square().sum() + f(x, k=0.5).sum()

            def run(x, k):
                value = (torch.compile(loss, fullgraph=True) if isinstance(f, type(TWINS[0][0])) else loss)(x, k)
                return value, torch.autograd.grad(value, (x, k))
            return run
        self.agree(transform, variable([0.3, 0.7]), variable(1.1))

    def test_compile_with_structs_and_changing_shapes(self):
        turn, cubes = nests.turn.as_torch(), shapes.cubes.as_torch()
        compiled = torch.compile(lambda x: turn(nests.Pair(cubes(x), 2.0)).a, fullgraph=True, backend="aot_eager")
        for x in variable([1.0, 2]), variable([1.0, 2, 3]), variable([4.0, 3, 2, 1]):
            assert_close(torch.autograd.grad(compiled(x), x)[0], 6 * x**2)

    def test_pickle(self):
        script = ("import pickle, sys, torch; f = pickle.load(sys.stdin.buffer);"
                  "print(torch.func.grad(f)(torch.tensor([1.0, 2])).tolist())")
        done = subprocess.run([sys.executable, "-c", script], input=pickle.dumps(shapes.cubes.as_torch()),
                              stdout=subprocess.PIPE, check=True)
        self.assertEqual(done.stdout, b"[3.0, 12.0]\n")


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

    def test_enums_with_payloads(self):
        optics = talus.load(Path(__file__).with_name("Optics.talus"))
        power, bent = optics.power.as_torch(), optics.bent.as_torch()

        def total(c):
            return power([optics.Surface(bent(c), c, 1.0, "air"), optics.Surface(optics.Shape.plane, c, 1.0, "air")])

        self.assertTrue(gradcheck(total, variable(2.0)))
        self.assertEqual(torch.compile(total, fullgraph=True, backend="aot_eager")(variable(2.0)), 8)

    def test_single_precision(self):
        x = variable([1.0, 2.0], torch.float32)
        (2 * shapes.element.as_torch()(x, 1)).backward()
        self.assertEqual((x.grad.dtype, x.grad.tolist()), (torch.float32, [0, 2]))

    def test_no_silent_zero(self):
        x = variable([1.0, 2.0])
        with self.assertRaisesRegex(TypeError, "no derivative with respect to 'weights'"):
            shapes.weighted.as_torch()(x, x)
        (gradient,) = torch.autograd.grad(shapes.element.as_torch()(x, 0), x, create_graph=True)
        with self.assertRaisesRegex(RuntimeError, "'element' exports no derivative of order 2"):
            (gradient.sum() + x.sum()).backward()

    def test_bad_tensors(self):
        with self.assertRaisesRegex(ValueError, "cubes: 'x' is on the device 'meta'.*cpu"):
            shapes.cubes.as_torch()(torch.ones(2, device="meta"))
        with self.assertRaisesRegex(ValueError, r"cubes: 'x' must be \[Double\], of rank 1"):
            shapes.cubes.as_torch()(torch.eye(2))

    def test_a_shape_may_depend_on_the_data(self):
        x = variable([1.0, -2, 3])
        nests.positives.as_torch()(x).sum().backward()
        self.assertEqual(x.grad.tolist(), [1, 0, 1])

    def test_stop(self):
        with self.assertRaisesRegex(talus.StopError, "Shapes.talus:48"):
            shapes.element.as_torch()(variable([1.0]), 3)


unittest.main()
