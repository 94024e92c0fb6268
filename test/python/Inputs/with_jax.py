import unittest

import jax
import jax.numpy as jnp
import numpy as np
from jax.test_util import check_grads
from numpy.testing import assert_allclose

import talus
from fixtures import shapes

jax.config.update("jax_enable_x64", True)
X = jnp.array([1.0, 2.0])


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
        with jax.enable_x64(False):
            gradient = jax.jit(jax.grad(shapes.cubes.as_jax()))(jnp.array([1.0, 2.0]))
        self.assertEqual((gradient.dtype, list(gradient)), (np.float32, [3, 12]))

    def test_no_silent_zero(self):
        weighted = shapes.weighted.as_jax()
        assert_allclose(jax.jit(jax.grad(weighted))(X, X), [2, 8])
        with self.assertRaisesRegex(TypeError, "no derivative with respect to 'weights'"):
            jax.grad(weighted, argnums=1)(X, X)
        with self.assertRaises(Exception):
            jax.hessian(shapes.cubes.as_jax())(X)

    def test_stop(self):
        with self.assertRaisesRegex(Exception, "Shapes.talus:48"):
            jax.jit(shapes.element.as_jax())(X, 7).block_until_ready()


unittest.main()
