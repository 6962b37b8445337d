# Arrow may release an exported image on any thread. release_const_array then drops the Python object that
# holds the pixels, without the GIL.
workload: pillow-arrow-release.py
python: ../../../.envs/field-3.15
trials: 2
steps: 5
expect: {kind: gil-violation, culprit: mapping_destroy_buffer}
