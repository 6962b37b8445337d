program: [-m, pytest]
params:
  - {height: 64, width: 64}
  - {height: 96, width: 128}
threads:
  inference: 1
  churn: 2
  oom: 1
host: native
steps: 200
trials: 20
schedule: mixed
guard: true
timeout: 60s
python: ../.venv
requires: [torch, gpu]
env: {OMP_NUM_THREADS: 2}
oom: {allocator: malloc, mode: sweep, min_size: 64KiB}
golden: ../fixtures/golden/pipeline
tolerance: {image: {atol: 0.01, psnr: 40 dB}, cosine: 0.999, top_k: 5}
expect: {kind: gil-violation, culprit: dlpack_delete}
