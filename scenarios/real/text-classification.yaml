# A pipeline's own result, a list of labels and scores for each sentence, matches its golden in two threads.
workload: text-classification.py
python: ../../.envs/torch-2.16
threads: {inference: 2, churn: 1}
steps: 4
trials: 20
golden: ../../fixtures/golden/text-classification
tolerance:
  result[*][*].score: {atol: 1.0e-5}
