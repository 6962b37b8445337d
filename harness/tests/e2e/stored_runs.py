"""Runs' folders written by hand, for the commands that only read them."""

import json

from PIL import Image


def frame(function, module="libtensor.so", offset=0x1234):
    return {"module": module, "function": function, "offset": offset}


def finding(id, kind, title, **members):
    return {
        "id": id,
        "kind": kind,
        "title": title,
        "expected": False,
        "hits": 5,
        "first_trial": 0,
        "first_after": 0.003,
        "confirmed": True,
        "folder": f"findings/{id}",
        **members,
    }


def scenario(name, *findings, **members):
    fails = any(not (one.get("expected") or one.get("minor")) for one in findings)
    return {
        "name": name,
        "verdict": "fail" if fails else "pass",
        "complete": True,
        "trials": 20,
        "steps": 4000,
        "seconds": 1.5,
        "environment": {"version": "3.11.2", "machine": "x86_64", "packages": {"numpy": "1.23.4"}},
        "findings": list(findings),
        **members,
    }


def store(folder, *scenarios, **members):
    """Writes the run, with a folder for each finding, and returns its path."""
    run_id = folder.name.encode("ascii", "replace").decode()
    summary = {
        "format": 1,
        "command": "run",
        "run_id": run_id,
        "started": "2026-01-05T03:00:00Z",
        "seconds": 4.2,
        "seed": 7,
        "complete": True,
        "campaign": "c0ffee",
        "scenarios": list(scenarios),
        **members,
    }
    folder.mkdir(parents=True)
    (folder / "summary.json").write_text(json.dumps(summary))
    for owner in scenarios:
        for one in owner["findings"]:
            own = folder / one["folder"]
            (own / "workload").mkdir(parents=True)
            (own / "workload" / "work.py").write_text(f"def step(ctx):\n    pass  # of {run_id}\n")
            (own / "scenario.yaml").write_text("workload: workload/work.py\nsteps: 200\n")
            record = {
                "format": 1,
                "scenario": owner["name"],
                "finding": one,
                "environment": owner["environment"],
            }
            (own / "finding.json").write_text(json.dumps(record))
            for role, name in one.get("mismatch", {}).get("images", {}).items():
                colour = {"expected": "red", "actual": "blue", "difference": "white"}[role]
                Image.new("RGB", (32, 24), colour).save(own / name)
    return folder


def racing(text=None, **members):
    """A scenario with a race. `text` replaces each name and sentence."""

    def access(function, write, thread, line):
        own = frame(text or function, text or "cdflib.so")
        python = {"file": text or "/home/me/work.py", "line": line, "function": text or "step"}
        return {
            **own,
            "write": write,
            "thread": f"{text or 'inference thread'} {thread}",
            "gil": "released",
            "python": python,
            "stack": [own, frame(text or "cdft", text or "cdflib.so")],
            "python_stack": [python],
        }

    race = {
        "variable": text or "xsave",
        "memory": "static",
        "group": [text or name for name in ("step", "fbig", "fsmall", "xhi", "xlo")],
        "accesses": [
            access("dinvr", True, 0, 14),
            access("dstinv", True, 1, 15),
            access("dinvr", False, 0, 14),
        ],
        "then": text or 'output "ppf" differs',
        **members,
    }
    title = text or "dinvr keeps its state in xsave, a static variable that all threads share"
    return scenario(text or "ppf", finding("ffffffff", "mismatch", title, race=race))


def every_kind(text=None):
    """Scenarios that use every part of the report. `text` replaces each name and sentence."""

    def say(usual):
        return text or usual

    culprit = frame(say("dlpack_delete"), say("libtensor.so"))
    stack = [culprit, frame(None, "libclosed.so"), *[frame(f"eval{i}", "python3.11") for i in range(6)]]
    python = {"file": say("work.py"), "line": 10, "function": say("step")}
    runs = [
        {
            "started": f"2026-01-0{day}T03:00:00Z",
            "commit": say("abc"),
            "hits": hits,
            "trials": 20,
            "low": low,
            "high": high,
        }
        for day, hits, low, high in [(3, 0, 0, 0.16), (4, 10, 0.3, 0.7), (5, 5, 0.11, 0.47)]
    ]
    crash = finding(
        "aaaaaaaa",
        "crash",
        say("dlpack_delete crashes"),
        culprit=culprit,
        caller=stack[1],
        python=python,
        stack=stack,
        python_stack=[python],
        stacks=[{"title": say("The main thread"), "stack": stack[2:]}],
        details=[{"label": say("signal"), "text": say("SIGSEGV at 0x10")}],
        notes=[say("The main thread was only waiting.")],
        output=say("free(): invalid pointer\n"),
        signal="SIGSEGV",
        places=[{"function": say(name), "module": say("libtensor.so"), "hits": 1} for name in "fg"],
        history={"status": "back", "runs": runs},
    )
    cycle = [
        {"thread": say("inference 0"), "waits_for": say("the GIL"), "held_by": "inference 1"},
        {"thread": "inference 1", "waits_for": say("a mutex in cache_get"), "held_by": say("inference 0")},
    ]
    attribute = {
        "operator": say("upsample"),
        "name": say("height_scale"),
        "type": "double",
        "expected": 1.5,
        "actual": say(2.25),
    }
    mismatch = {
        "reference": "golden",
        "attributes": [attribute],
        "images": {role: f"{role}.png" for role in ("expected", "actual", "difference")},
    }
    results = [
        {
            "site": outcome,
            "function": say("grow"),
            "module": say("libtensor.so"),
            "size": 64,
            "outcome": outcome,
        }
        for outcome in ("exception", "wrong-answer", "recovered")
    ]
    sweep = {"allocator": say("malloc"), "allocations": 9, "sites": 3, "covered": 3, "results": results}
    gone = {"gone": [{"id": "eeeeeeee", "kind": "hang", "title": say("an old hang"), "runs": runs}]}
    return [
        scenario(say("control"), parts={say("calm"): 20}, history=gone),
        scenario(say("deleter"), crash),
        scenario(
            say("locks"), finding("bbbbbbbb", "deadlock", say("two threads wait for each other"), cycle=cycle)
        ),
        scenario(say("cache"), finding("cccccccc", "mismatch", say("image is wrong"), mismatch=mismatch)),
        scenario(say("sweep"), finding("dddddddd", "oom", say("grow crashes"), minor=True), sweeps=[sweep]),
        scenario(say("absent"), verdict="fail", missing=[{"kind": ["hang"], "culprit": say("spin")}]),
        scenario(say("import"), verdict="broken", reason=say("Traceback:\nImportError: no torch")),
        scenario(say("gpu"), verdict="skipped", reason=say("needs a GPU")),
    ]
