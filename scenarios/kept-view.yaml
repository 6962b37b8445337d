# tensor() never drops the memoryview through which it reads its data.
workload: conversion.py
path: [../build/runtime]
audit: steps
env: {REFERENCE_DEFECTS: kept-view}
expect: {kind: leak, culprit: reference_tensor}
