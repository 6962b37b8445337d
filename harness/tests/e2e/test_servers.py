"""A server runs beside its client, and is then stopped as a service manager would stop it."""

import os
import socket
import sys

import pytest

SERVER = """
import http.server, os, signal, sys, threading, bugs, leaks
lock, kept = threading.Lock(), []
{prelude}
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path == "/route":
            {route}
        self.send_response(503 if self.path == "/down" else 200)
        self.end_headers()
        self.wfile.write(b"fine")
    def log_message(self, *arguments): pass
server = http.server.ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler)
print("now serving", flush=True)
{serve}
"""
CLIENT = """
import sys, urllib.request
for number in range(int(sys.argv[2])):
    path = "other" if number % 3 else "route"
    urllib.request.urlopen(f"http://127.0.0.1:{sys.argv[1]}/{path}", timeout=60).read()
"""


@pytest.fixture
def port():
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        return free.getsockname()[1]


@pytest.fixture
def serve(gilroy, compile_native, monkeypatch, port):
    """The route is on line 8."""
    monkeypatch.setenv("PYTHONPATH", f"{compile_native('bugs.c')}:{compile_native('leaks.c')}")
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    def run(*options, route="pass", prelude="", serve="server.serve_forever()", requests=60, words=None):
        gilroy.write("server.py", SERVER.format(route=route, prelude=prelude, serve=serve))
        gilroy.write("client.py", CLIENT)
        client = ["--drive", f"{sys.executable} client.py {port} {requests}"] if requests else []
        return gilroy.run(*client, *options, "--", *(words or ["server.py", port]))

    return run


def details(finding, label):
    return [detail["text"] for detail in finding["details"] if detail["label"] == label]


@pytest.mark.parametrize("ready", [None, "{}", "localhost:{}", "http://localhost:{}/other", "now serving"])
def test_healthy_server_passes_with_nothing_unchecked(serve, port, ready):
    run = serve("--strict", *(["--ready", ready.format(port)] if ready else []))
    run.assert_clean()
    assert (run.scenario["trials"], run.scenario["steps"]) == (1, 60)
    assert run.text.count("now serving") == 1


def test_violation_in_one_route(serve):
    finding = serve(route="bugs.drops_list()").only("gil-violation")
    assert (finding["culprit"]["function"], finding["python"]["line"]) == ("drops_list", 8)


@pytest.mark.parametrize(
    ("route", "kind"), [("bugs.writes_to_null()", "crash"), ("bugs.inverts_mutexes()", "deadlock")]
)
def test_server_that_dies_is_the_finding_and_not_its_client(serve, gilroy, route, kind):
    run = serve(route=route)
    assert run.only(kind)["python"]["line"] == 8
    assert gilroy.results_of("replay", "--trials", 1, run.folder / run.only(kind)["folder"]).status == 1


def test_request_that_is_never_answered_is_a_hang_in_its_route(serve):
    finding = serve("--timeout", "2s", route="lock.acquire()").only("hang")
    assert (finding["python"]["line"], finding["python"]["function"]) == (8, "do_GET")


@pytest.mark.parametrize(
    ("route", "title"),
    [
        ("bugs.leaks()", "leaks leaks "),
        ("kept.append(bytes(900))", "the list __main__.kept keeps "),
        ("os.open('/dev/null', 0)", "server.py:8 leaks 0.3"),
    ],
)
def test_growth_over_requests_is_a_leak_with_its_cause(serve, gilroy, route, title):
    run = serve(route=route)
    finding = run.only("leak")
    assert finding["title"].startswith(title) and "with every request" in finding["title"], run.text
    assert run.status == 1 and finding["python"]["line"] == 8


def test_leak_replays(serve, gilroy):
    run = serve(route="bugs.leaks()")
    assert gilroy.results_of("replay", "--trials", 1, run.folder / run.only("leak")["folder"]).status == 1


def test_cache_that_evicts_is_no_leak(serve):
    serve("--strict", route="kept.append(bytes(900)); del kept[:-15]").assert_clean()


def test_audit_whose_client_cannot_be_repeated_is_unchecked(serve, gilroy, port):
    once = f"mkdir once && {sys.executable} client.py {port} 60"
    run = serve("--drive", once, route="bugs.leaks()", requests=0)
    assert run.left_unchecked("the audit of that broke off") and not run.findings


@pytest.mark.parametrize(("requests", "words"), [(3, "Too few requests"), (0, "not seen to answer any")])
def test_what_the_client_did_not_try_is_unchecked(serve, port, requests, words):
    run = serve("--ready", port, requests=requests)
    assert run.status == 0 and run.left_unchecked(words)


def test_failed_client_is_a_finding_with_what_the_server_raised(serve):
    finding = serve(route="{}['absent']").only("exception")
    assert finding["title"] == "the client exits with status 1"
    assert details(finding, "server") == ["raised KeyError: 'absent'"]


def test_duration_repeats_the_client_against_one_server(serve):
    run = serve("--duration", "2s", requests=3)
    run.assert_clean()
    assert run.scenario["trials"] == 1 and run.scenario["steps"] > 3


def test_duration_ends_a_client_that_would_go_on(serve):
    serve("--duration", "1s", requests=10**9).assert_clean()


def test_duration_alone_stops_a_program_that_listens(serve, port):
    run = serve("--duration", "1s", requests=0)
    assert run.status == 0 and run.left_unchecked(f"still listening on port {port}")


def test_duration_does_not_stop_one_that_does_not(gilroy):
    run = gilroy.run("--duration", "200ms", "--", "-c", "import time; time.sleep(1); print('got to its end')")
    assert run.status == 0 and "got to its end" in run.text


@pytest.mark.parametrize(
    ("action", "kind", "title"),
    [
        ("sys.exit(0)", None, None),
        ("sys.exit(3)", "exception", "the program exits with status 3"),
        ("bugs.writes_to_null()", "crash", "segmentation fault in writes_to_null"),
        ("bugs.spins()", "hang", "spins spins and makes no progress"),
    ],
)
def test_shutdown_is_checked(serve, action, kind, title):
    run = serve("--timeout", "3s", prelude=f"signal.signal(signal.SIGTERM, lambda *_: {action})", requests=3)
    assert [(finding["kind"], finding["title"]) for finding in run.findings] == [(kind, title)] * bool(kind)
    assert all(details(finding, "when") == ["after the server was sent SIGTERM"] for finding in run.findings)


def test_server_outlives_the_script_that_started_it(serve, port):
    prelude = "signal.signal(signal.SIGTERM, lambda *_: bugs.writes_to_null())"
    run = serve(prelude=prelude, words=["sh", "-c", f"{sys.executable} server.py {port} &"])
    assert run.only("crash")["culprit"]["function"] == "writes_to_null" and run.scenario["steps"] == 60


def test_leak_in_a_forked_worker(serve):
    run = serve(route="bugs.leaks()", serve="os.wait() if os.fork() else server.serve_forever()")
    assert run.only("leak")["culprit"]["function"] == "leaks"


def test_server_that_its_client_shuts_down_passes(serve):
    route = "threading.Timer(0.1, server.shutdown).start()"
    serve(route=route, requests=1).assert_clean()


def test_allocations_fail_only_once_it_is_ready(serve):
    oom = ("--oom", "mode: random, probability: 1, library: bugs")
    serve(*oom, prelude="bugs.trusts_malloc()", route="bugs.checks_malloc()", requests=3).assert_clean()
    assert serve(*oom, route="bugs.trusts_malloc()", requests=3).only("oom")["python"]["line"] == 8


def test_server_that_answers_nothing_under_failed_allocations_is_unchecked(serve):
    run = serve("--oom", "mode: random, library: bugs", "--drive", "true", requests=0)
    assert run.left_unchecked("not seen to answer any")


@pytest.mark.parametrize(
    ("ready", "keys", "words"),
    [
        ("never said", {}, 'was not ready after 2.0 s: it never printed "never said".'),
        ("http://127.0.0.1:{}/down", {}, "/down answered with status 503."),
        ("1", {}, "and not on 1."),
        ("{}", {"prelude": "import absent"}, "ended before it was ready: it listened on no port."),
    ],
)
def test_server_that_is_never_ready_tests_nothing(serve, port, ready, keys, words):
    run = serve("--ready", ready.format(port), "--timeout", "2s", **keys)
    assert (run.status, run.findings) == (125, []) and words in run.scenario["reason"], run.text


def test_port_of_another_process_is_not_the_servers(serve, port):
    with socket.socket() as other:
        other.bind(("127.0.0.1", 0))
        other.listen()
        other.setblocking(False)
        run = serve("--ready", f"http://127.0.0.1:{other.getsockname()[1]}/", "--timeout", "1s")
        assert run.status == 125
        with pytest.raises(BlockingIOError):
            other.accept()


def test_client_that_does_not_exist_tests_nothing(serve):
    run = serve("--drive", "no-such-client", requests=0)
    assert run.status == 125 and "The client could not be run" in run.scenario["reason"]


def test_client_is_not_watched(serve, gilroy):
    serve("--drive", "env > seen", requests=0)
    assert ("gilroy-probe" in (gilroy.folder / "seen").read_text()) == (
        "gilroy-probe" in os.environ.get("LD_PRELOAD", "")
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (
            ["--ready", "http://example.invalid/", "--", "-V"],
            "--ready names the host example.invalid; it must be",
        ),
        (["--ready", "70000", "--", "-V"], "--ready has the port 70000"),
        (["--drive", " ", "--", "-V"], "--drive is empty"),
        (["--drive", "true", "work.py"], "--drive and --ready are for a server after --"),
        (["case.yaml"], "case.yaml:2:8: ready is for a server"),
    ],
)
def test_bad_option_is_refused(gilroy, arguments, message):
    gilroy.write("work.py", "def step(ctx): pass")
    gilroy.write("case.yaml", "workload: work.py\nready: 80\n")
    done = gilroy("run", *arguments)
    assert done.returncode == 2 and message in done.stderr, done.stderr
