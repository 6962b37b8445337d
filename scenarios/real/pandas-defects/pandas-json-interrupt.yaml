# PdBlock_iterBegin does not clear its list of columns. After an interrupt while it fetches them,
# PdBlock_iterEnd frees whatever is there.
workload: pandas-json-interrupt.py
python: ../../../.envs/field-3.15
provoke: [signals-anywhere]
trials: 4
expect: {kind: crash, module: _ujson}
