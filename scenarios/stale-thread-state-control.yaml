# The control of stale-thread-state: the deleter asks for the current thread state.
workload: conversion.py
path: [../build/runtime]
host: callback
steps: 5
trials: 2
