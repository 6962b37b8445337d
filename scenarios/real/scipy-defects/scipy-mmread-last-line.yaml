# bump_to_next_line does not check that strchr found a newline, and the parser goes on from address 1.
workload: scipy-mmread-last-line.py
python: ../../../.envs/field-3.15
steps: 1
trials: 1
expect: {kind: crash, culprit: read_chunk_matrix_coordinate}
