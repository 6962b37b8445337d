# A pretrained model gives every thread the same logits, beside a churn thread.
workload: pytorch-resnet.py
python: ../../.envs/torch-2.16
threads: {inference: 2, churn: 1}
steps: 6
trials: 3
