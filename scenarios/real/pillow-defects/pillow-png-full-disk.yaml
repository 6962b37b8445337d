# ImagingZipEncodeCleanup frees neither zlib's state nor the row buffers of an encoder that did not finish.
workload: pillow-png-full-disk.py
python: ../../../.envs/field-3.15
audit: steps
expect: {kind: leak, culprit: deflateInit2_}
