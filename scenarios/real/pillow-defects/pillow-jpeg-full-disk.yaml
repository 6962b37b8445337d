# The JPEG encoder has no clean-up, so one that did not finish keeps libjpeg's state.
workload: pillow-jpeg-full-disk.py
python: ../../../.envs/field-3.15
audit: steps
expect: {kind: leak, module: libjpeg}
