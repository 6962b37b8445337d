#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "report/html.h"
#include "report/markup.h"
#include "report/printer.h"
#include "report/terminal.h"
#include "tests/unit/results_helpers.h"
#include "util/seeds.h"

#define VIOLATION                                                                                            \
    "'id': '3fa9c2d1', 'kind': 'gil-violation', 'hits': 20, 'first_after': 0.003, 'folder': "                \
    "'findings/3fa9c2d1',"                                                                                   \
    " 'title': 'deleter frees a Python object without the GIL'"

static const char *in_log(const struct result *scenario)
{
    struct printer log = {.text = g_string_new("")};
    terminal_progress(log, scenario, NULL);
    terminal_scenario(log, scenario, "my run");
    return held_text(g_string_free(log.text, false));
}

static const char *on_terminal(const struct result *scenario, unsigned short columns)
{
    int master = posix_openpt(O_RDWR | O_NOCTTY);
    ck_assert(master >= 0 && grantpt(master) == 0 && unlockpt(master) == 0);
    ioctl(master, TIOCSWINSZ, &(struct winsize){.ws_col = columns});
    FILE *out = fdopen(open(ptsname(master), O_WRONLY | O_NOCTTY), "w");
    terminal_progress(printer_for(out), scenario, NULL);
    terminal_scenario(printer_for(out), scenario, NULL);
    fclose(out);
    char *text = g_malloc0(4096);
    for (ssize_t used = 0, got; (got = read(master, text + used, (size_t)(4095 - used))) > 0;)
        used += got;
    close(master);
    return held_text(text);
}

static struct result *failing(const char *members)
{
    return SAMPLE(result, "{'name': 'case', 'verdict': 'fail', 'trials': 20, 'findings': [{%s}]}", members);
}

START_TEST(first_screen_names_the_cause)
{
    ck_assert_str_eq(
        in_log(failing(VIOLATION
                       ", 'culprit': {'function': 'deleter', 'module': 'array.so'},"
                       " 'caller': {'function': null, 'module': 'libx.so', 'offset': 4660},"
                       " 'python': {'file': 'workload.py', 'line': 10, 'function': 'step'},"
                       " 'details': [{'label': 'GIL', 'text': 'released by clear'}], 'notes': ['Why.']")),
        "FAIL  case                        gil-violation   20 of 20 trials, first after 3 ms\n"
        "  deleter frees a Python object without the GIL\n"
        "    culprit    deleter   array.so\n"
        "    called by  libx.so+0x1234\n"
        "    python     workload.py:10 in step\n"
        "    GIL        released by clear\n"
        "    note       Why.\n"
        "    replay     gilroy replay 'my run/findings/3fa9c2d1'\n\n");
}

static const char *const findings[][2] = {
    {"'cycle': [{'thread': 'worker', 'waits_for': 'the GIL', 'held_by': 'worker'}]",
     "cycle      worker waits for the GIL, which it holds itself\n"},
    {"'cycle': [{'thread': 'a', 'waits_for': 'm', 'held_by': 'b'}, {'thread': 'b', 'waits_for': 's', "
     "'held_by': null}]",
     "a waits for m, held by b\n               b waits for s\n"},
    {"'mismatch': {'attributes': [{'operator': 'up', 'name': 'scale', 'type': 'double', 'expected': 1.5, "
     "'actual': '2'}]}",
     "attributes  up.scale (double) is 2, should be 1.5\n"},
    {"'kind': 'crash', 'output': '1\\n2\\r\\n3\\n4\\n5\\n6\\n\\n'", "output     | 2\n               | 3\n"},
    {"'culprit': {'function': 'void ns::run<std::vector<int, std::allocator<int> >, float>(int, int)', "
     "'module': 'm.so', 'file': '/src/m.c', 'line': 4}",
     "culprit    ns::run   m.so, m.c:4\n"},
    {"'places': [{'function': 'a'}, {'function': 'b'}, {'function': 'c'}, {'function': 'd'}, {'module': "
     "'e'}]",
     "seen in    a, b, c, d and 1 more\n"},
    {"'mismatch': {'summary': '3 of 9 values differ', 'order': ['64×64', '96×128']}",
     "difference  3 of 9 values differ\n    order       64×64, then 96×128\n"},
    {"'python': {'file': '/home/me/work.py', 'line': 3}", "python     work.py:3\n"},
    {"'python': {'file': '/env/site-packages/lib/core.py', 'line': 3}", "python     lib/core.py:3\n"},
    {"'python': {'file': '/src/lib/__init__.py', 'line': 3}", "python     lib/__init__.py:3\n"},
    {"'history': {'status': 'back'}", "history    back, after it was gone\n"},
    {"'title': 'a\\u001b[2J\\u009b\\u202eb\\r'", "  a\\x1b[2J\\u009b\\u202eb\n"},
};

START_TEST(finding_gives_its_evidence_in_words)
{
    const char *text = in_log(failing(findings[_i][0]));
    assert_contains(text, findings[_i][1]);
}

static const char *const scenarios[][2] = {
    {"'verdict': 'pass', 'trials': 1, 'steps': 200, 'seconds': 1.9",
     "PASS  case                        clean           1 trial, 200 steps in 1.9 s\n"},
    {"'verdict': 'pass', 'trials': 20, 'findings': [{" VIOLATION ", 'expected': true, 'notes': ['long']}]",
     "PASS  case                        gil-violation   20 of 20 trials, first after 3 ms\n"
     "  expected: deleter frees a Python object without the GIL\n"},
    {"'verdict': 'pass', 'trials': 20, 'findings': [{" VIOLATION ", 'known': 'reported'}]",
     "KNOWN case                        gil-violation   20 of 20 trials, first after 3 ms\n"
     "  deleter frees a Python object without the GIL (3fa9c2d1: reported)\n"},
    {"'verdict': 'fail', 'missing': [{'kind': ['crash', 'hang'], 'culprit': 'f'}]",
     "FAIL  case                        not found       0 trials in 0 ms\n  expected crash or hang in f, "
     "which "
     "did not occur\n"},
    {"'verdict': 'skipped', 'reason': 'needs torch'",
     "SKIP  case                        skipped         needs torch\n"},
    {"'verdict': 'broken', 'reason': 'Traceback:\\n  line\\nImportError\\n'",
     "ERROR case                        broken\n  Traceback:\n    line\n  ImportError\n"},
    {"'verdict': 'pass', 'complete': false",
     "STOP  case                        unfinished      0 trials in 0 ms\n"},
    {"'verdict': 'pass', 'trials': 412, 'parts': {'calm': 2, 'threads': 410}",
     "PASS  case                        clean           412 trials in 0 ms\n    tried      calm 2, threads "
     "410\n"
     "    found      nothing, so at 95% confidence a trial's chance is under 0.8% for threads\n"},
};

START_TEST(scenario_without_a_failing_finding_is_short)
{
    ck_assert_str_eq(in_log(SAMPLE(result, "{'name': 'case', %s}", scenarios[_i][0])), scenarios[_i][1]);
}

START_TEST(thirty_findings_of_a_sweep_fit_one_screen)
{
    struct result *scenario = SAMPLE(
        result, "{'name': 'case', 'verdict': 'pass', 'findings': [], 'sweeps': [{'allocator': 'malloc', "
                "'phase': 'warm',"
                " 'allocations': 271, 'sites': 4, 'covered': 3, 'results': [{'outcome': 'exception'},"
                " {'outcome': 'crash'}, {'outcome': 'exception'}]}]}");
    for (int i = 0; i < 30; i++)
        list_add(&scenario->findings,
                 object_copy(SAMPLE(finding, "{'kind': 'oom', 'title': 'f%d', 'minor': %s}", i,
                                    _i ? "false" : "true")));
    const char *text = in_log(scenario);
    assert_contains(text,
                    _i ? "and 17 more in the report, 17 of them failing\n" : "and 22 more in the report\n");
    assert_contains(text, "malloc, warm: 271 allocations, 3 of 4 call sites: 1 crash, 2 exception\n");
    struct strings lines = text_lines(text);
    ck_assert_uint_eq(lines.count, _i ? 25 : 11);
    strings_free(&lines);
}

START_TEST(terminal_gets_colour_and_progress_and_honours_no_color)
{
    struct result *scenario =
        failing(VIOLATION ", 'notes': ['one two three four five six seven eight nine ten']");
    setenv("TERM", "xterm", 1);
    unsetenv("NO_COLOR");
    const char *text = on_terminal(scenario, 120);
    assert_contains(text, "trial 20, 0 steps, 1 finding, 0 ms\033[0m\r\033[K\033[1;31mFAIL");
    setenv("NO_COLOR", "1", 1);
    text = on_terminal(scenario, 50);
    assert_contains(text, "...\r\033[KFAIL");
    assert_contains(text, "six seven\r\n               eight");
    setenv("TERM", "dumb", 1);
    text = on_terminal(scenario, 120);
    assert_lacks(text, "\033");
}

START_TEST(totals_give_counts_notes_seed_and_report)
{
    struct printer log = {.text = g_string_new("")};
    terminal_totals(log,
                    SAMPLE(summary,
                           "{'seed': 7, 'seconds': 2, 'complete': false, 'notes': ['Note.'], 'shard': "
                           "{'index': 1, 'count': 2},"
                           " 'replay': {'id': 'a', 'recurred': true, 'exact': true, 'hits': 1, 'tries': 1},"
                           " 'bisect': {'first_bad': 'abc', 'confidence': 0.999, 'trials': 84, 'builds': 12},"
                           " 'scenarios': [{'verdict': 'pass'}, {'verdict': 'fail'}, {'verdict': 'pass'}]}"),
                    "out");
    ck_assert_str_eq(held_text(g_string_free(log.text, false)),
                     "\nFinding a recurred, on the same schedule: 1 of 1 try.\n"
                     "First bad: abc, at 99% confidence, after 84 trials and 12 builds.\n"
                     "This is shard 1 of 2; gilroy merge judges the whole.\n"
                     "The run is incomplete; these are its results so far.\nNote.\n"
                     "1 failed, 2 passed in 2.0 s, seed 7\nReport: out/report.html\n");
}

START_TEST(any_bytes_become_valid_text_without_control_characters)
{
    static const unsigned char awkward[] = {1,    9,    10,   13,   27,   'a',  0x7f, 0x80,
                                            0x9b, 0xae, 0xbf, 0xc2, 0xe2, 0xef, 0xf0};
    uint64_t state = 1;
    for (int round = 0; round < 3000; round++) {
        char bytes[9] = {0};
        for (size_t i = 0; i + 1 < sizeof bytes; i++)
            bytes[i] = (char)awkward[random_below(&state, sizeof awkward)];
        const char *shown = held_text(text_printable(bytes, false));
        ck_assert(held(json_string(shown)) && !strpbrk(shown, "\x01\t\n\r\x1b\x7f") &&
                  !strstr(shown, "\xc2\x9b") && !strstr(shown, "\xef\xbf\xbf"));
        ck_assert_str_eq(held_text(text_printable(shown, false)), shown);
    }
}

START_TEST(markdown_is_written_exactly)
{
    g_autoptr(GString) text = g_string_new("");
    markup_markdown(text, "__init__ a_b <i>|[x]\n");
    markup_code_block(text, "text", "a\n````\nb");
    ck_assert_str_eq(text->str,
                     "\\_\\_init\\_\\_ a_b \\<i\\>\\|\\[x\\]\\\\x0a`````text\na\n````\nb\n`````\n\n");
}

START_TEST(pictures_are_embedded_exactly)
{
    unit_write("run/findings/a/1.png", "\x89PNG\r\n\x1a\n-f");
    unit_write("run/findings/a/2.png", "\x89PNG\r\n\x1a\n-fo");
    unit_write("run/findings/a/3.png", "\x89PNG\r\n\x1a\n-foo");
    const char *text = held_text(html_text(
        SAMPLE(summary, "{'scenarios': [{'findings': [{'folder': 'findings/a', 'mismatch': {'images':"
                        " {'expected': '1.png', 'actual': '2.png', 'difference': '3.png'}}}]}]}"),
        "run"));
    assert_contains(text, "base64,iVBORw0KGgotZg==\"");
    assert_contains(text, "base64,iVBORw0KGgotZm8=\"");
    assert_contains(text, "base64,iVBORw0KGgotZm9v\"");
}

START_TEST(kind_and_harm_of_a_newer_version_are_shown_by_name)
{
    const char *text = in_log(
        SAMPLE(result, "{'verdict': 'fail', 'findings': [{'kind': 'lock-order'}], 'sweeps':"
                       " [{'results': [{'outcome': 'recovered'}, {'outcome': 'leak'}, {'outcome': 'hang'},"
                       " {'outcome': 'crash'}, {'outcome': 'leak'}]}]}"));
    assert_contains(text, "lock-order");
    assert_contains(text, ": 1 crash, 1 hang, 2 leak, 1 recovered\n");
}

START_TEST(verdict_that_cannot_be_read_is_no_pass)
{
    ck_assert_str_eq(in_log(SAMPLE(result, "{'name': 'case', 'verdict': 'flaky'}")),
                     "ERROR case                        broken\n");
}

void unit_add_tests(TCase *tests)
{
    tcase_add_test(tests, first_screen_names_the_cause);
    tcase_add_loop_test(tests, finding_gives_its_evidence_in_words, 0, COUNT_OF(findings));
    tcase_add_loop_test(tests, scenario_without_a_failing_finding_is_short, 0, COUNT_OF(scenarios));
    tcase_add_loop_test(tests, thirty_findings_of_a_sweep_fit_one_screen, 0, 2);
    tcase_add_test(tests, terminal_gets_colour_and_progress_and_honours_no_color);
    tcase_add_test(tests, totals_give_counts_notes_seed_and_report);
    tcase_add_test(tests, any_bytes_become_valid_text_without_control_characters);
    tcase_add_test(tests, markdown_is_written_exactly);
    tcase_add_test(tests, pictures_are_embedded_exactly);
    tcase_add_test(tests, kind_and_harm_of_a_newer_version_are_shown_by_name);
    tcase_add_test(tests, verdict_that_cannot_be_read_is_no_pass);
}
