x-a: &a {n: 1_000, s: "2", f: 1e-3, b: no}
program: [a.py, !!binary /w==]
params: [*a, {<<: *a, l: [0x1f, ~]}]
order: [1, 0]
path: [., ~/x]
oom: {nth: 2, site: 0123456789abcdef, burst: forever}
expect: [crash, hang]
