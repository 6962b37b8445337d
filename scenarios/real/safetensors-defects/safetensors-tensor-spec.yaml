# PyO3 0.28 frees an instance without releasing its class, so TensorSpec's count climbs with each tensor
# saved.
workload: safetensors-tensor-spec.py
python: ../../../.envs/field-3.15
audit: steps
expect: {kind: leak, title: TensorSpec}
