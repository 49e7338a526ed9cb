"""JAX with a convolution, a scan, a while loop, donated buffers and transfers both ways."""

import os

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
import jax
import jax.numpy as jnp
import numpy as np


def loss_of(weights, images):
    features = jax.lax.conv(images, weights["filter"], (1, 1), "SAME").reshape(8, -1)
    state, _ = jax.lax.scan(lambda h, _: (jnp.tanh(h @ weights["mix"]), None), features[:, :64], length=4)
    return jnp.mean(state**2)


def descend(weights, images):
    return jax.tree.map(lambda w, g: w - 0.1 * g, weights, jax.grad(loss_of)(weights, images))


step = jax.jit(descend, donate_argnums=0)
weights = {"filter": jnp.full((4, 3, 3, 3), 0.05), "mix": jnp.eye(64)}
for seed in range(6):
    weights = step(weights, np.random.default_rng(seed).random((8, 3, 16, 16), np.float32))
halved = jax.jit(lambda x: jax.lax.while_loop(lambda y: y.sum() > 1, lambda y: y / 2, x))(weights["mix"])
print("RESULT", round(float(np.asarray(jnp.sort(halved)).sum()), 3))
