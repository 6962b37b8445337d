# ImagingBoxBlur carries on after a pass has failed, and returns an image with MemoryError set.
workload: pillow-blur.py
python: ../../../.envs/field-3.15
oom: {allocator: malloc, mode: sweep, phase: warm}
expect: {kind: oom, culprit: ImagingHorizontalBoxBlur}
