"""A Pallas kernel that writes far out of bounds at step 3 (pallas), or arrays that are kept until none fits (oom)."""

import os
import sys

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
if sys.argv[1] == "oom":
    os.environ["XLA_PYTHON_CLIENT_ALLOCATOR"] = "platform"

import jax
import jax.numpy as jnp
from jax.experimental import pallas
from jax.experimental.pallas import triton


def place_block(start, block, out):
    out[pallas.ds(start[0], 128)] = block[...]


@jax.jit
def place(start, block):
    shape = jax.ShapeDtypeStruct((1024,), jnp.float32)
    parameters = triton.CompilerParams()
    return pallas.pallas_call(place_block, out_shape=shape, name="place_block", compiler_params=parameters)(
        start, block
    )


def step(number):
    block = jnp.tanh(jnp.arange(128.0) * number)
    start = jnp.array([1 << 29 if number == 3 else 0])
    placed = place(start, block)
    return float(jnp.cos(placed[:128]).sum())


if sys.argv[1] == "oom":
    kept = []
    for number in range(1000):
        kept.append(jnp.full((1 << 30,), float(number)).block_until_ready())
else:
    for number in range(6):
        print(step(number))
