# ImagingPaletteCachePrepare publishes a palette's colour cache before it has cleared it. Only the GIL guarded that.
workload: pillow-palette.py
python: ../../../.envs/field-3.14t
threads: {inference: 4}
steps: 2
trials: 100
expect: {kind: mismatch}
