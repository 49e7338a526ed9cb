"""XLA: many threads, its own driver loader, command buffers built as graphs."""

import os

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
os.environ.setdefault("XLA_FLAGS", "--xla_gpu_autotune_level=0")
import jax
import jax.numpy as jnp

assert jax.default_backend() == "gpu"
step = jax.jit(lambda w, x: w - 0.01 * jax.grad(lambda w: jnp.tanh(x @ w).var())(w))
w, x = (jax.random.normal(jax.random.key(k), (128, 128)) for k in (0, 1))
for _ in range(10):
    w = step(w, x)
print("RESULT", float(w.sum()).hex())
