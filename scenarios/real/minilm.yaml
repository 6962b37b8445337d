# A sentence-embedding model that is loaded in setup gives every thread the same embeddings.
workload: minilm.py
python: ../../.envs/torch-2.16
threads: {inference: 2, churn: 1}
steps: 10
trials: 20
golden: ../../fixtures/golden/minilm
tolerance: {embedding: {cosine: 0.999999}}
