# Correct use of JAX on a GPU gives no finding. Its allocator is one that asks the driver for each block.
workload: jax_step.py
requires: [gpu, jax.devices()]
env: {JAX_PLATFORMS: cuda, XLA_PYTHON_CLIENT_ALLOCATOR: platform}
plan: true
tolerance: {'*': {atol: 0.001, rtol: 0.001}}
