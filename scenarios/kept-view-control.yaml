# The control of kept-view: nothing grows.
workload: conversion.py
path: [../build/runtime]
audit: steps
fail_on: leak
