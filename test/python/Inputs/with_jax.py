import itertools
import unittest
import warnings
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
from jax.test_util import check_grads
from numpy.testing import assert_allclose

import talus
from fixtures import shapes

jax.config.update("jax_enable_x64", True)
jax.config.update("jax_num_cpu_devices", 2)
X = jnp.array([1.0, 2.0])
nests = talus.load(Path(__file__).with_name("Nests.talus"))
TWINS = [(nests.scalar.as_jax(), lambda x, k: jnp.sin(k * x[0]) * x[1]**2 + jnp.exp(x[0] * x[1])),
         (nests.vector.as_jax(), lambda x, k: jnp.array([jnp.sin(k * x[0]) * x[1], x[0]**2 * x[1], jnp.exp(k * x[1])]))]


class AgainstJax(unittest.TestCase):
    def agree(self, transform, *args, twins=TWINS):
        for ours, theirs in twins:
            jax.tree.map(lambda a, b: assert_allclose(a, b, rtol=1e-11, atol=1e-12),
                         transform(ours)(*args), transform(theirs)(*args))

    def test_every_nest_of_modes(self):
        for order in 1, 2, 3:
            for modes in itertools.product((jax.jacfwd, jax.jacrev), repeat=order):
                def transform(f):
                    def nest(p):
                        return f(p[:2], p[2])
                    for mode in modes:
                        nest = mode(nest)
                    return jax.jit(nest)
                with self.subTest(modes):
                    self.agree(transform, jnp.array([0.3, 0.7, 1.1]))

    def test_directions_and_seeds_that_vary(self):
        def transform(f):
            def inner(x, k):
                value, slope = jax.jvp(lambda x: f(x, k), (x,), (jnp.cos(x),))
                return jnp.sum(slope**2) + jnp.sum(jax.vjp(f, x, k)[1](value)[0]**2)
            return jax.jit(jax.hessian(inner, (0, 1)))
        self.agree(transform, X / 3, 0.5)

    def test_batches(self):
        xs, ks = jnp.arange(6.0).reshape(2, 3) / 5, jnp.arange(4.0)
        for wrap in jax.jit, lambda f: f:
            self.agree(lambda f: wrap(jax.value_and_grad(
                lambda xs, ks: jax.vmap(jax.vmap(f, (None, 0)), (1, None))(xs, ks).sum(), (0, 1))), xs, ks)
        self.agree(lambda f: jax.jit(jax.vmap(f, (0, None))), jnp.empty((0, 2)), 1.0)

    def test_scan(self):
        def transform(f):
            def run(x, k):
                return jax.lax.scan(lambda x, t: (jnp.cos(x + t * jax.checkpoint(f)(x, k).sum()), None), x, X / 9)[0]
            return jax.jit(jax.hessian(run, (0, 1)))
        self.agree(transform, X / 3, 0.5)

    def test_shard_map(self):
        def transform(f):
            sharded = jax.shard_map(f, mesh=jax.sharding.Mesh(jax.devices(), "i"), in_specs=(jax.P("i"), jax.P()),
                                    out_specs=jax.P("i"))
            return jax.jit(jax.value_and_grad(lambda x, k: (sharded(x, k)**2).sum(), (0, 1)))
        self.agree(transform, jnp.arange(4.0) / 3, 0.5, twins=TWINS[1:])

    def test_complex(self):
        twins = [(nests.square.as_jax(), lambda z: z * z * jnp.conj(z)),
                 (nests.power.as_jax(), lambda z: (z * z).imag + z.real)]
        self.agree(lambda f: jax.grad(lambda z: jnp.real(f(z) * (2 + 3j))), 1 + 2j, twins=twins)
        self.agree(lambda f: lambda z: jax.jvp(f, (z,), (0.5 - 1j,)), 1 + 2j, twins=twins)

    def test_bulk_tensors_and_optionals(self):
        grid = jnp.arange(6.0).reshape(3, 2)
        self.agree(lambda f: jax.jit(jax.jacrev(f)), grid, twins=[
            (nests.turnAll.as_jax(), lambda p: jnp.stack([p[:, 0] * p[:, 1], jnp.sin(p[:, 0])], 1)),
            (shapes.ragged.as_jax(), lambda rows: (rows**2).sum()), (nests.folded.as_jax(), lambda t: (t * t).sum(0))])
        self.agree(lambda f: jax.jit(jax.jacfwd(f, 1)), grid, 2.0,
                   twins=[(nests.folded.as_jax(), lambda t, k: k * (t * t).sum(0))])
        turn_all = nests.turnAll.as_jax()
        check_grads(lambda a: turn_all([nests.Pair(a, 2.0), nests.Pair(1.0, a)])[0].b, (0.3,), order=1)
        check_grads(nests.turn.as_jax(), (nests.Pair(0.3, 0.4),), order=2)


class WithoutX64(unittest.TestCase):
    def setUp(self):
        self.enterContext(jax.enable_x64(False))

    def test_numpy_data_keeps_its_bits(self):
        gap, times = nests.gap.as_jax(), np.array([1.7e9, 1.7e9 + 60])
        with warnings.catch_warnings(action="error"):
            self.assertEqual(gap(1.0, times, 2**40), 60 + 776)
        with self.assertWarnsRegex(UserWarning, "gap: JAX has cut 'x' to 32 bits.*jax_enable_x64"):
            for wrap in jax.jit, lambda f: f:
                slopes = wrap(jax.vmap(jax.grad(lambda x: gap(x, times, 2**40))))(jnp.ones(2))
                self.assertEqual((slopes.dtype, list(slopes)), (np.float32, [836, 836]))

    def test_an_int_is_never_cut(self):
        for wrap in jax.jit, lambda f: f:
            with warnings.catch_warnings(action="ignore"), self.assertRaisesRegex(Exception, "shifted: .* 32 bits"):
                wrap(nests.shifted.as_jax())(1).block_until_ready()


class WithJax(unittest.TestCase):
    def test_jit_grad_and_vmap(self):
        cubes = talus.as_jax(shapes.cubes)
        self.assertEqual(jax.jit(cubes)(X), 9)
        assert_allclose(jax.grad(cubes)(X), [3, 12])
        batch = jnp.stack([X, 2 * X])
        assert_allclose(jax.jit(jax.vmap(jax.grad(lambda x: 2 * cubes(x))))(batch), 6 * batch**2)

    def test_structs_are_pytrees(self):
        apply = shapes.apply.as_jax()
        layer = shapes.Layer(jnp.array([[1.0, 2], [3, 4], [5, 6]]), jnp.ones(3), 0.5, shapes.Mode.doubled)
        gradient = jax.jit(jax.grad(lambda layer: apply(layer, X).sum()))(layer)
        assert_allclose(gradient.weights, np.tile(X, (3, 1)))
        self.assertEqual(gradient.scale, 0)
        check_grads(lambda x: apply(layer, x), (X,), order=1, modes=["rev"])
        assert_allclose(jax.jacrev(lambda x: apply(layer, x))(X), layer.weights)

    def test_traced_integers(self):
        element = shapes.element.as_jax()
        assert_allclose(jax.vmap(jax.grad(element), (None, 0))(X, jnp.arange(2)), np.eye(2))

    def test_inout_beside_an_integer_result(self):
        self.assertEqual(jax.jit(jax.grad(lambda x: shapes.step.as_jax()(x)[1]))(3.0), 6)

    def test_given_result_shape(self):
        square = shapes.squareInPlace.as_jax(result=lambda x: x)
        assert_allclose(jax.jit(square)(X), [1, 4])

    def test_single_precision(self):
        with jax.enable_x64(False), self.assertWarns(UserWarning):
            gradient = jax.jit(jax.grad(shapes.cubes.as_jax()))(jnp.array([1.0, 2.0]))
        self.assertEqual((gradient.dtype, list(gradient)), (np.float32, [3, 12]))

    def test_no_silent_zero(self):
        weighted = shapes.weighted.as_jax()
        assert_allclose(jax.jit(jax.grad(weighted))(X, X), [2, 8])
        with self.assertRaisesRegex(TypeError, "no derivative with respect to 'weights'"):
            jax.grad(weighted, argnums=1)(X, X)
        with self.assertRaisesRegex(TypeError, "'weighted' exports no derivative of order 2.*order: 2"):
            jax.hessian(weighted)(X, X)

    def test_enums_with_payloads(self):
        optics = talus.load(Path(__file__).with_name("Optics.talus"))
        power, bent, Shape = optics.power.as_jax(), optics.bent.as_jax(), optics.Shape
        lens = [optics.Surface(Shape.sphere(2.0), 3.0), optics.Surface(Shape.plane)]
        slopes = jax.jit(jax.grad(power))(lens)
        self.assertEqual([each.shape for each in slopes], [Shape.sphere(3), Shape.plane])
        self.assertEqual(jax.jit(jax.grad(lambda c: bent(c).curvature))(3.0), 6)
        self.assertEqual(jax.grad(optics.score.as_jax(), 1)(optics.Outcome.missed(4), 1.0), 4)

    def test_wrong_shapes(self):
        with self.assertRaisesRegex(ValueError, r"cubes: 'x' must be \[Double\], of rank 1"):
            jax.jit(shapes.cubes.as_jax())(jnp.eye(2))
        with self.assertRaisesRegex(Exception, "positives: 'result' has 1 elements, where 2 .*'result='"):
            jax.jit(nests.positives.as_jax())(X - 1.5).block_until_ready()
        self.assertEqual(jax.jit(nests.positives.as_jax(result=np.zeros(1)))(X - 1.5), 0.5)

    def test_no_python_in_the_call(self):
        traced = jax.jit(jax.vmap(jax.grad(shapes.cubes.as_jax()))).trace(jnp.ones((5, 2)))
        text = traced.lower().as_text()
        self.assertEqual((text.count("custom_call"), "callback" in text, "while" in text), (1, False, False))
        with self.assertRaisesRegex(ValueError, "'cubes' runs only on the CPU"):
            traced.lower(lowering_platforms=("cuda",))

    def test_stop(self):
        with self.assertRaisesRegex(Exception, "Shapes.talus:48"):
            jax.jit(shapes.element.as_jax())(X, 7).block_until_ready()


unittest.main()
