# Without WARP_FILL_OUTLIERS, warpPolar skips the pixels that fall outside the source, even in a result that
# it has just allocated.
workload: opencv-warp-polar.py
python: ../../../.envs/field-3.15
fill: 255
expect: {kind: mismatch, title: unwritten}
