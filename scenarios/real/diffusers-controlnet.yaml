# A ControlNet pipeline draws its golden images at three resolutions, beside a churn thread.
workload: diffusers-controlnet.py
python: ../../.envs/torch-2.16
threads: {inference: 1, churn: 1}
churn: python
steps: 6
trials: 2
golden: ../../fixtures/golden/diffusers-controlnet
tolerance: {result.images: {psnr: 45}}
