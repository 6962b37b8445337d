/* Reading scenarios: what each key means, the ways people write them, and what is refused. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "scenario/document.h"
#include "scenario/load.h"
#include "tests/unit/unit.h"
#include "util/files.h"
#include "util/object_json.h"

#define W "workload: w.py\n"

static struct scenario *load_bytes(const void *bytes, size_t size, struct error *err)
{
    unit_write("w.py", "");
    ck_assert(file_write("s.yaml", bytes, size, err));
    return scenario_load("s.yaml", err);
}

static struct scenario *load(const char *text)
{
    struct error err;
    struct scenario *scenario = load_bytes(text, strlen(text), &err);
    ck_assert_msg(scenario, "%s", err.message);
    return scenario;
}

static void assert_refused(const char *text, const char *wanted)
{
    struct error err;
    ck_assert_msg(!load_bytes(text, strlen(text), &err), "accepted: %.200s", text);
    ck_assert_msg(strstr(err.message, wanted), "wanted %s, got %s", wanted, err.message);
}

static void assert_json(const json_t *value, const char *wanted)
{
    char *text = json_dumps(value, JSON_COMPACT | JSON_REAL_PRECISION(15));
    ck_assert_str_eq(text, wanted);
    free(text);
}

static void assert_params(const struct scenario *s, const char *wanted)
{
    json_auto_t *cases = json_array();
    list_foreach (text, s->params)
        json_array_append_new(cases, json_loads(text, 0, NULL));
    assert_json(cases, wanted);
}

static void assert_here(const char *path, const char *relative)
{
    char *here = getcwd(NULL, 0), *wanted = path_join(here, relative);
    ck_assert_str_eq(path, wanted);
    free(wanted);
    free(here);
}

START_TEST(only_the_workload_is_required)
{
    struct scenario *s = load(W);
    ck_assert_str_eq(s->name, "s");
    assert_here(s->file, "s.yaml");
    assert_here(s->workload, "w.py");
    ck_assert(s->inference_threads == 1 && !s->churn_threads && !s->oom_threads && !s->steps && !s->trials);
    ck_assert(s->guard && s->fork && !s->plan && s->churn == CHURN_BOTH);
    ck_assert(s->oom.mode == FAULT_NONE && s->oom.probability == 0.01);
    ck_assert(!s->params.count && !s->expect.count && !s->python && !s->golden);
    object_free(s);
}
END_TEST

START_TEST(each_key_reaches_its_member)
{
    struct scenario *s = load(
        W "name: other\nthreads: {inference: 2, churn: 3, oom: 4, test: 5}\nchurn: malloc\nhost: callback\n"
          "schedule: serial\nswitch_interval: 5us\nsteps: 6\ntrials: 7\nguard: no\nmemory_checks: yes\n"
          "fork: false\nplan: true\ntimeout: 1m30s\nmemory_limit: 1 GB\npython: python3.99\n"
          "requires: [torch, gpu]\nenv: {A: 2, B: true}\nparams: [{}, {}]\norder: [1, 0]\n"
          "oom: {allocator: device, phase: warm, burst: forever, min_size: 0, max_size: 2k, nth: 9,\n"
          "      site: 00000000000000ff, library: torch}\n");
    ck_assert_str_eq(s->name, "other");
    ck_assert(s->inference_threads == 2 && s->churn_threads == 3 && s->oom_threads == 4 &&
              s->test_threads == 5);
    ck_assert(s->churn == CHURN_MALLOC && s->host == HOST_CALLBACK && s->schedule == SCHEDULE_SERIAL);
    ck_assert(s->switch_interval == 5e-6 && s->steps == 6 && s->trials == 7 && s->timeout == 90);
    ck_assert(!s->guard && s->memory_checks && !s->fork && s->plan && s->memory_limit == 1 << 30);
    ck_assert_str_eq(s->python, "python3.99");
    ck_assert_str_eq(s->required.items[1], "gpu");
    ck_assert_str_eq(s->env.items[0], "A=2");
    ck_assert_str_eq(s->env.items[1], "B=true");
    ck_assert(s->order.count == 2 && s->order.items[0] == 1 && s->order.items[1] == 0);
    ck_assert(s->oom.mode == FAULT_NTH && s->oom.allocator == ALLOCATOR_DEVICE && s->oom.phase == PHASE_WARM);
    ck_assert(s->oom.burst == BURST_FOREVER && s->oom.has_min_size && !s->oom.min_size);
    ck_assert(s->oom.max_size == 2048 && s->oom.nth == 9 && s->oom.site == 255);
    ck_assert_str_eq(s->oom.library, "torch");
    object_free(s);
}
END_TEST

START_TEST(paths_are_relative_to_the_file)
{
    struct error err;
    unit_write("mes scénarios/le test.py", "");
    unit_write("mes scénarios/venv/bin/python", "");
    unit_write("mes scénarios/a.yaml",
               "workload: le test.py\ngolden: ../not/yet/\npython: venv\npath: [., ~/lib]\ndirectory: ..\n");
    char *home = path_absolute("home");
    setenv("HOME", home, 1);
    struct scenario *s = scenario_load("mes scénarios/a.yaml", &err);
    ck_assert_msg(s, "%s", err.message);
    assert_here(s->workload, "mes scénarios/le test.py");
    assert_here(s->golden, "not/yet");
    assert_here(s->python, "mes scénarios/venv");
    assert_here(s->path.items[0], "mes scénarios");
    assert_here(s->path.items[1], "home/lib");
    object_free(s);
    free(home);
}
END_TEST

START_TEST(a_script_beside_the_file_is_found_from_anywhere)
{
    struct scenario *script = load("program: [w.py, w.py, 010]"), *module = load("program: [-m, pytest]");
    assert_here(script->program.items[0], "w.py");
    ck_assert_str_eq(script->program.items[1], "w.py");
    ck_assert_str_eq(script->program.items[2], "010");
    ck_assert_str_eq(module->program.items[0], "-m");
    object_free(script);
    object_free(module);
}
END_TEST

static const char *const spellings[] = {
    W "steps: 10000\ntimeout: 90s\noom: {min_size: 64MiB}\n",
    "workload: w.py\r\nsteps: 10_000\r\ntimeout: 1.5m\r\noom:\r\n  min_size: 64 MB\r\n",
    "\xef\xbb\xbf" W "steps: '10000' # many\ntimeout: \"90\"\noom: {min_size: \"67108864\"}",
    "%YAML 1.1\n---\n" W "steps: 1e4\ntimeout: 1 min 30 s\noom: {min_size: 64m}\ngolden:\n...\n---\n",
    "x-base: &base {steps: 5, timeout: 90s}\n<<: *base\nsteps: 10000.0\n" W "oom: {min_size: 0.0625G}",
    "defaults: &d {min_size: 64\u00a0MiB}\n" W
    "steps: &n +10000\ntimeout: 90000ms\noom: {<<: [*d, {min_size: 1}]}",
    "{\"workload\": \"w.py\", \"steps\": 10000, \"timeout\": 90, \"oom\": {\"min_size\": \"65536 KiB\"}}",
};

static void assert_usual(struct scenario *s)
{
    ck_assert_ptr_nonnull(s);
    ck_assert(s->steps == 10000 && s->timeout == 90 && s->oom.min_size == 64 << 20 && !s->golden);
    object_free(s);
}

START_TEST(every_spelling_gives_the_same_scenario)
{
    assert_usual(load(spellings[_i]));
}
END_TEST

START_TEST(wide_encodings_read_with_or_without_a_mark)
{
    size_t width = _i & 1 ? 4 : 2, used = 0;
    bool big_endian = _i & 2, marked = _i & 4;
    unsigned char bytes[1024];
    for (int at = marked ? -1 : 0; at < (int)strlen(spellings[1]); at++)
        for (size_t i = 0; i < width; i++)
            bytes[used++] =
                (unsigned char)((at < 0 ? 0xfeff : spellings[1][at]) >> 8 * (big_endian ? width - 1 - i : i));
    struct error err;
    assert_usual(load_bytes(bytes, used, &err));
    ck_assert_ptr_null(load_bytes(bytes, used - 1, &err));
    ck_assert_ptr_nonnull(strstr(err.message, "save the file as UTF-8"));
}
END_TEST

START_TEST(params_keep_their_types_and_order)
{
    struct scenario *s =
        load(W "params: {z: 1_000, y: '2', x: 1e-3, w: no, v: ~, u: [0x10, 0o17, a b], t: {k: 2.0},\n"
               "  s: !!str 3, r: !!float 4, q: 1.2.3, p: !!python/tuple [-5]}");
    assert_params(s, "[{\"z\":1000,\"y\":\"2\",\"x\":0.001,\"w\":false,\"v\":null,\"u\":[16,15,\"a b\"],"
                     "\"t\":{\"k\":2.0},\"s\":\"3\",\"r\":4.0,\"q\":\"1.2.3\",\"p\":[-5]}]");
    object_free(s);
    s = load(W "params:\n- &a {h: 1, w: 2}\n- {<<: *a, w: 3}\n");
    assert_params(s, "[{\"h\":1,\"w\":2},{\"h\":1,\"w\":3}]");
    object_free(s);
    s = load(W "params: []");
    assert_params(s, "[{}]");
    object_free(s);
}
END_TEST

START_TEST(a_case_keeps_every_digit_of_a_real)
{
    AUTO_OBJECT struct scenario *s = load(W "params: {x: 0.30000000000000004}");
    ck_assert_str_eq(s->params.items[0], "{\"x\": 0.30000000000000004}");
}
END_TEST

START_TEST(binary_needs_no_padding_and_may_be_broken_into_lines)
{
    AUTO_OBJECT struct scenario *s =
        load("program: [-c, !!binary /w, !!binary \"YW\\nJj ZA==\", !!binary '']");
    ck_assert_str_eq(s->program.items[1], "\xff");
    ck_assert_str_eq(s->program.items[2], "abcd");
    ck_assert_str_eq(s->program.items[3], "");
}
END_TEST

static const char *const expectations[][2] = {
    {W "expect: crash", "[{\"kind\":[\"crash\"]}]"},
    {W "expect: [crash, hang]", "[{\"kind\":[\"crash\",\"hang\"]}]"},
    {W "expect: {kind: oom, culprit: f, module: }", "[{\"kind\":[\"oom\"],\"culprit\":\"f\"}]"},
    {W "expect: [{kind: [leak, oom]}, {title: t}]", "[{\"kind\":[\"leak\",\"oom\"]},{\"title\":\"t\"}]"},
};

START_TEST(expect_is_always_a_list_with_lists_of_kinds)
{
    struct scenario *s = load(expectations[_i][0]);
    json_auto_t *list = json_array();
    list_foreach (expectation, s->expect)
        json_array_append_new(list, object_to_json(expectation));
    assert_json(list, expectations[_i][1]);
    object_free(s);
}
END_TEST

static const struct {
    const char *text;
    enum fault_mode mode;
} modes[] = {
    {W "oom: {}", FAULT_SWEEP},
    {W "oom: {min_size: 1}\nthreads: {oom: 1}", FAULT_RANDOM},
    {W "oom: {mode: sweep}\nthreads: {oom: 1}", FAULT_SWEEP},
    {W "oom: {every: true}\nthreads: {oom: 1}", FAULT_SWEEP},
    {W "oom: {budget: 1MiB}", FAULT_BUDGET},
    {W "oom: {nth: 3, every: false}", FAULT_NTH},
    {W "oom: {probability: 5%}", FAULT_RANDOM},
    {W "threads: {oom: 1}", FAULT_NONE},
};

START_TEST(the_fault_mode_follows_from_the_other_keys)
{
    struct scenario *s = load(modes[_i].text);
    ck_assert_int_eq(s->oom.mode, modes[_i].mode);
    object_free(s);
}
END_TEST

START_TEST(an_outputs_tolerance_adds_to_the_one_for_all)
{
    struct scenario *s = load(W "tolerance: {atol: 0.5, share: 2%, image: {atol: 1e-2, window: 0.25}}");
    struct tolerance image = scenario_tolerance(s, "image", "image"),
                     other = scenario_tolerance(s, "other", "other");
    ck_assert(image.atol == 0.01 && image.rtol < 0 && image.share == 0.02 && image.window == 0.25);
    ck_assert(other.atol == 0.5 && other.rtol < 0 && other.share == 0.02 && other.window < 0);
    object_free(s);
}
END_TEST

START_TEST(an_outputs_own_entry_chooses_its_measures)
{
    struct scenario *s =
        load(W "tolerance: {atol: 0.5, cosine: 99%, a: {top_k: 5}, b: {psnr: 40dB, rtol: 0}}");
    struct tolerance a = scenario_tolerance(s, "a", "a"), b = scenario_tolerance(s, "b", "b"),
                     c = scenario_tolerance(s, "c", "c");
    ck_assert(a.top_k == 5 && a.cosine <= 0 && !tolerance_bounds_values(a));
    ck_assert(b.psnr == 40 && b.cosine <= 0 && b.rtol == 0 && b.atol == 0.5);
    ck_assert(c.cosine == 0.99 && c.atol == 0.5 && c.top_k <= 0 && c.psnr <= 0);
    object_free(s);
}
END_TEST

static const char *const refusals[][2] = {
    {"", "s.yaml:1:1: the file is empty"},
    {"steps: 1", "s.yaml:1:1: a scenario needs \"workload"},
    {"- a", "s.yaml:1:1: a scenario must be a mapping"},
    {"workload:w.py", "put a space after the colon"},
    {"\nworkload: x.py", "s.yaml:2:11: the workload /"},
    {"workload: x.py", "does not exist; did you mean \"w.py\"?"},
    {"workload: src\\main.py", "separate folders with /"},
    {"workload: .", "is a folder"},
    {"workload: ''", "s.yaml:1:11: workload is empty"},
    {W "threads:\n  inference: 1\n  chrun: 2",
     "s.yaml:4:3: unknown key \"chrun\" under \"threads\"; did you mean \"churn\"?"},
    {W "Steps: 1", "did you mean \"steps\"?"},
    {W "treads: &t {churn: 1}\nparams: *t", "s.yaml:2:1: unknown key \"treads\""},
    {W "threads:\ninference: 1", "s.yaml:3:1: \"inference\" belongs under \"threads\""},
    {W "threads:\n  steps: 1", "s.yaml:3:3: \"steps\" does not belong under \"threads\""},
    {W "threads: 4", "s.yaml:2:10: threads must be a mapping"},
    {W "threads: {churn: 257}", "s.yaml:2:18: threads.churn is 257; the limit is 256"},
    {W "threads: {inference: 0}", "s.yaml:2:22: threads.inference is 0"},
    {W "churn: 2", "goes under \"threads\""},
    {W "host: jvm", "unknown value \"jvm\" under \"host\"; expected native, callback or python"},
    {W "steps: 1\nsteps: 2", "s.yaml:3:1: duplicate key \"steps\"; it is also on line 2"},
    {W "steps: 0", "it must be at least 1"},
    {W "steps: [1]", "steps must be a single value, not a list"},
    {W "steps: 10,000", "s.yaml:2:8: steps: \"10,000\" is ambiguous"},
    {W "timeout: 1,5m", "decimal comma"},
    {W "timeout: 0", "leave it out"},
    {W "memory_limit: 512", "512 bytes; it must be at least 1 MiB"},
    {W "guard: maybe", "neither true nor false"},
    {W "threads:\n\tchurn: 1", "s.yaml:3:1: a tab"},
    {"```yaml\n" W "```", "s.yaml:1:1: a Markdown fence"},
    {"workload:\u00a0w.py\nsteps: 1", "s.yaml:1:10: a no-break space"},
    {W "params: {n: 64\u00a0}", "s.yaml:2:15: a no-break space"},
    {W "steps: 1\n  trials: 2", "s.yaml:3:9: unexpected colon"},
    {W "requires: [a,\n b\nsteps: 1", "that starts on line 2"},
    {W "name: caf\xe9\n", "s.yaml:2:10: incomplete UTF-8 octet sequence; save the file as UTF-8"},
    {W "name: \"a\\0b\"", "NUL"},
    {W "name: !env HOME", "the tag !env is not supported"},
    {W "name: !!binary AA==", "must be base64"},
    {W "---\n" W, "s.yaml:2:1: a second document"},
    {W "params: &a [*a]", "s.yaml:2:13: no anchor &a"},
    {W "<<: 3", "what << merges must be a mapping"},
    {W "[a]: 3", "a key must be a single value"},
    {W "params: [1]", "a case of params must be a mapping"},
    {W "params: {a:1}", "put a space after the colon"},
    {W "params: {scale: 1,5}", "s.yaml:2:17: \"1,5\" is ambiguous"},
    {W "params:\n  scale: 1,5", "s.yaml:3:10: params: \"1,5\" is ambiguous"},
    {W "params: {a: 010}", "may be octal"},
    {W "params: {a: .inf}", "not a finite number"},
    {W "params: {a: 99999999999999999999}", "does not fit in 64 bits"},
    {W "params: {a: !!binary /w==}", "UTF-8 text only"},
    {W "params: [{}, {}]\norder: [0, 2]", "s.yaml:3:12: order names case 2; cases count from 0 to 1"},
    {W "name: !!binary YQ!=", "must be base64"},
    {W "name: !!binary YQBi", "with no NUL byte"},
    {W "order: []", "order has 0 entries"},
    {W "tolerance: 0.1", "tolerance is a mapping"},
    {W "tolerance: {atol: 0,01}", "s.yaml:2:19: \"0,01\" is ambiguous"},
    {W "tolerance: {image: {atl: 1}}", "did you mean \"atol\"?"},
    {W "tolerance: {cosine: 0.001}",
     "s.yaml:2:21: cosine: \"0.001\" is not from 0.5 to just under 1; give the"},
    {W "tolerance: {cosine: 1}", "just under 1"},
    {W "tolerance: {top_k: 0}", "top_k: it must be 1 or more"},
    {W "tolerance: {top_k: 2.5}", "s.yaml:2:20: top_k:"},
    {W "tolerance: {topk: 5}", "did you mean \"top_k\"?"},
    {W "tolerance: {psnr: 0.01}", "in decibels"},
    {W "tolerance: {share: 5}", "not between 0 and 1"},
    {W "tolerance: {atol: 1, '*': {atol: 2}}", "given twice"},
    {W "expect: dedlock", "s.yaml:2:9: unknown kind \"dedlock\"; did you mean \"deadlock\"?"},
    {W "expect: [crash, {kind: hang}]", "expect mixes kinds"},
    {W "expect: {kind: []}", "the list of kinds is empty"},
    {W "expect: [{}]", "an expectation needs"},
    {W "expect: {culprit: [a]}", "culprit must be a single value"},
    {W "oom: {mode: sweep, nth: 1}",
     "s.yaml:2:25: oom.nth belongs to mode nth, but oom.mode chooses mode sweep"},
    {W "oom: {budget: 1G, probability: 0.5}", "but oom.budget chooses mode budget"},
    {W "oom: {mode: budget}", "needs a size"},
    {W "oom: {min_size: 2k, max_size: 1k}", "larger than oom.max_size"},
    {W "oom: {burst: always}", "a number or \"forever\""},
    {W "oom: {site: 12}", "16 hex digits"},
    {W "requires: torch, gpu", "is not one name"},
    {W "env: {A=1}", "write NAME: value"},
    {W "program: [a.py]", "not both"},
    {"program: -m pytest", "a list of arguments"},
};

START_TEST(a_bad_scenario_gets_its_place_and_cause)
{
    assert_refused(refusals[_i][0], refusals[_i][1]);
}
END_TEST

static void assert_repetition_refused(const char *start, const char *piece, size_t times, const char *end,
                                      const char *wanted)
{
    char *text = g_malloc(strlen(start) + strlen(piece) * times + strlen(end) + 1), *at = stpcpy(text, start);
    for (size_t i = 0; i < times; i++)
        at = stpcpy(at, piece);
    stpcpy(at, end);
    assert_refused(text, wanted);
    free(text);
}

START_TEST(input_beyond_a_limit_is_refused)
{
    assert_repetition_refused(W, "#", MAX_DOCUMENT_BYTES, "", "the limit is 1 MiB");
    assert_repetition_refused(W "params: ", "[", 500000, "", "the limit is 32 levels");
    assert_repetition_refused(W "params: [", "{},", MAX_CASES + 1, "]", "1025 cases; the limit is 1024");
    assert_repetition_refused(W "order: [", "0,", MAX_DOCUMENT_VALUES, "]", "too many values");
    assert_repetition_refused(W "oom: {library: ", "a", 128, "}", "the limit is 127 bytes");
}
END_TEST

START_TEST(aliases_cannot_get_round_the_limits)
{
    g_autoptr(GString) wide = g_string_new(W "x-0: &0 a\n"), deep = g_string_new(wide->str);
    for (int i = 1; i < 60; i++) {
        g_string_append_printf(wide, "x-%d: &%d [*%d, *%d]\n", i, i, i - 1, i - 1);
        g_string_append_printf(deep, "x-%d: &%d [*%d]\n", i, i, i - 1);
    }
    assert_refused(wide->str, "too large with aliases expanded");
    assert_refused(deep->str, "nested too deeply");
}
END_TEST

void unit_add_tests(TCase *tests)
{
    tcase_add_test(tests, only_the_workload_is_required);
    tcase_add_test(tests, each_key_reaches_its_member);
    tcase_add_test(tests, paths_are_relative_to_the_file);
    tcase_add_test(tests, a_script_beside_the_file_is_found_from_anywhere);
    tcase_add_loop_test(tests, every_spelling_gives_the_same_scenario, 0, COUNT_OF(spellings));
    tcase_add_loop_test(tests, wide_encodings_read_with_or_without_a_mark, 0, 8);
    tcase_add_test(tests, params_keep_their_types_and_order);
    tcase_add_test(tests, a_case_keeps_every_digit_of_a_real);
    tcase_add_test(tests, binary_needs_no_padding_and_may_be_broken_into_lines);
    tcase_add_loop_test(tests, expect_is_always_a_list_with_lists_of_kinds, 0, COUNT_OF(expectations));
    tcase_add_loop_test(tests, the_fault_mode_follows_from_the_other_keys, 0, COUNT_OF(modes));
    tcase_add_test(tests, an_outputs_own_entry_chooses_its_measures);
    tcase_add_test(tests, an_outputs_tolerance_adds_to_the_one_for_all);
    tcase_add_loop_test(tests, a_bad_scenario_gets_its_place_and_cause, 0, COUNT_OF(refusals));
    tcase_add_test(tests, input_beyond_a_limit_is_refused);
    tcase_add_test(tests, aliases_cannot_get_round_the_limits);
}
