# When findFundamentalMat finds no model, it returns a mask of inliers that it has not written.
workload: opencv-fundamental-mask.py
python: ../../../.envs/field-3.15
fill: 255
expect: {kind: mismatch, title: unwritten}
