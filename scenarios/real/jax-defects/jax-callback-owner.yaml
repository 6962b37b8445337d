# A compiled function's host callback is held by JAX's caches, for as long as the function lives. An object
# that owns both is never collected.
workload: jax-callback-owner.py
python: ../../../.envs/field-3.15
env: {JAX_PLATFORMS: cpu}
audit: steps
expect: {kind: leak, title: trace_to_jaxpr}
