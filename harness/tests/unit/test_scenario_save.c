/* A saved scenario loads as the same scenario. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "scenario/load.h"
#include "scenario/save.h"
#include "tests/unit/unit.h"
#include "util/files.h"
#include "util/object_json.h"
#include "util/seeds.h"

/* Texts that mean something else when they are not quoted. The last few are not UTF-8. */
static const char *const texts[] = {
    "a",   "12",  "1.5",  "1,5",   "010",    "no",   "null",     "~",   "<<",     "a: b",           "#x",
    " x ", "[x]", "*x",   "- x",   "'\"\\",  "a\nb", "\t\r\x1b", "é×😀", "\u00a0", "\u2028\xc2\x85", ".inf",
    "---", "",    "\xff", "a\xe9", "ab\x80",
};
enum { VALID_TEXTS = COUNT_OF(texts) - 3 };

static uint64_t state;

static uint64_t below(uint64_t bound)
{
    return random_below(&state, bound);
}

static json_t *random_value(int depth, uint64_t kind)
{
    json_t *value = kind == 0 ? json_object() : kind == 1 ? json_array() : NULL;
    for (uint64_t left = value && depth < 3 ? below(4) : 0; left; left--) {
        json_t *part = random_value(depth + 1, below(8));
        if (kind == 0)
            json_object_set_new(value, texts[below(VALID_TEXTS)], part);
        else
            json_array_append_new(value, part);
    }
    switch (kind) {
    case 2:
        return json_integer((json_int_t)random_next(&state) >> below(64));
    case 3:
        return json_real((random_share(&state) - 0.5) * (below(2) ? 1e300 : 1e-7));
    case 4:
        return json_real((double)below(100));
    case 5:
        return below(2) ? json_null() : json_boolean(below(2));
    default:
        return value ? value : json_string(texts[below(VALID_TEXTS)]);
    }
}

static char *random_path(void)
{
    static const char *const paths[] = {"in/12", "in/~", "in/-m",    "in/a b/\xff",
                                        "out",   "in",   "inside/x", "/usr"};
    return below(3) ? path_absolute(paths[below(COUNT_OF(paths))]) : NULL;
}

static void randomise_faults(struct fault_settings *oom)
{
    oom->mode = (enum fault_mode)below(FAULT_MODE_COUNT);
    oom->allocator = (enum allocator)below(ALLOCATOR_COUNT);
    oom->phase = (enum fault_phase)below(PHASE_COUNT);
    oom->burst = below(3) ? (uint32_t)below(3) : BURST_FOREVER;
    oom->has_min_size = (uint32_t)below(2);
    oom->min_size = oom->has_min_size * below(3) << below(30);
    oom->max_size = below(2) * (oom->min_size + below(1ULL << 62));
    oom->every = oom->mode == FAULT_SWEEP && below(2);
    oom->nth = oom->mode == FAULT_NTH ? below(3) : 0;
    oom->site = oom->mode == FAULT_NTH ? random_next(&state) >> below(64) : 0;
    oom->budget = oom->mode == FAULT_BUDGET ? below(3) << below(60) : 0;
    oom->probability = oom->mode == FAULT_RANDOM && below(2) ? random_share(&state) : 0.01;
    snprintf(oom->library, sizeof oom->library, "%s", texts[below(COUNT_OF(texts))]);
}

static void randomise_lists(struct scenario *s)
{
    for (uint64_t i = below(3); i; i--) {
        char *path = random_path();
        list_add(&s->path, path ? path : g_strdup("/"));
        strings_add(&s->required, i == 1 ? "gpu" : "a.b");
        list_add(&s->env, g_strdup_printf("V%d=%s", (int)i, texts[below(COUNT_OF(texts))]));
    }
    if (below(2)) {
        for (int i = 0; i < 2; i++) {
            json_auto_t *json = random_value(0, 0);
            list_add(&s->params, json_dumps(json, JSON_REAL_PRECISION(17)));
        }
        for (uint64_t i = 3 * below(2); i; i--)
            list_add(&s->order, (int64_t)i % 2);
        list_add(&s->tolerance, NEW(bound, texts[below(VALID_TEXTS)], "rtol", random_share(&state)));
        list_add(&s->expect, NEW(expectation, .kind = {(char *[]){"oom", "hang", NULL}, 2}));
        list_add(&s->expect, NEW(expectation, .title = texts[below(VALID_TEXTS)]));
    }
}

/* A command, a server or a suite. */
static void randomise_subject(struct scenario *s)
{
    uint64_t kind = below(4);
    s->plan = false;
    if (kind == 1) {
        s->drive = below(2) ? g_strconcat("client", texts[below(COUNT_OF(texts))], NULL) : NULL;
        s->ready = g_strdup(below(2) ? "8000" : "now: up");
    } else if (kind > 1) {
        strings_free(&s->program);
        s->is_command = true;
        s->host = HOST_NATIVE;
        strings_add(&s->program, "pytest");
        s->each_test = kind == 2 && below(2);
        s->plan = s->each_test && below(2);
        s->test = kind == 3 ? g_strconcat("t.py::test", texts[below(COUNT_OF(texts))], NULL) : NULL;
    }
}

static struct scenario *random_scenario(void)
{
    struct scenario *s = scenario_new(below(2) ? "saved" : texts[below(VALID_TEXTS - 1)]);
    s->workload = below(2) ? path_absolute("in/w.py") : NULL;
    if (!s->workload)
        list_add(&s->program, below(2) ? g_strdup("-m") : path_absolute("in/w.py"));
    for (uint64_t i = s->workload ? 0 : below(4); i; i--)
        strings_add(&s->program, texts[below(COUNT_OF(texts))]);
    s->directory = random_path();
    s->golden = random_path();
    s->python = below(4) ? random_path() : g_strdup("python3");
    s->inference_threads = 1 + (int)below(MAX_ROLE_THREADS);
    s->churn_threads = (int)below(3), s->oom_threads = (int)below(3), s->test_threads = (int)below(3);
    s->churn = (enum churn)below(CHURN_BOTH + 1);
    s->host = (enum host)below(HOST_COUNT), s->schedule = (enum schedule)below(SCHEDULE_COUNT);
    s->switch_interval = (double)below(2) * random_share(&state) * 1e-5;
    s->timeout = (double)below(1000) / 7;
    s->steps = (int64_t)below(3), s->trials = (int64_t)below(1000000);
    s->guard = below(2), s->memory_checks = below(2), s->fork = below(2), s->plan = below(2);
    s->memory_limit = below(1000) << 20;
    randomise_faults(&s->oom);
    randomise_lists(s);
    s->fail_on = (uint32_t)below(1 << KIND_COUNT);
    if (!s->workload && below(2))
        randomise_subject(s);
    /* These go with little else. */
    if (s->schedule == SCHEDULE_RACES) {
        s->oom = (struct fault_settings){.probability = 0.01};
        s->churn_threads = s->oom_threads = 0;
        s->memory_checks = s->plan = false;
        s->schedule = s->workload ? below(2) ? SCHEDULE_RACES : SCHEDULE_PLAIN : SCHEDULE_BLIND;
    }
    if (s->workload && s->schedule != SCHEDULE_RACES && s->schedule != SCHEDULE_SERIAL && below(2)) {
        s->oom = (struct fault_settings){.probability = 0.01};
        s->oom_threads = 0;
        s->provoke = (uint32_t)below(WAY_BIT(WAY_COUNT)) & ~WAY_BIT(WAY_NONE);
        s->inference_threads = 1 + (int)below(2);
        s->single_threaded = !scenario_needs_threads(s) && below(2);
    }
    if (s->schedule == SCHEDULE_RACES)
        s->hold = (struct hold_wish){g_strdup("ns::write"), below(9), below(9), below(2), below(2), below(2)};
    return s;
}

static void assert_same_strings(const struct strings *left, const struct strings *right)
{
    ck_assert_uint_eq(left->count, right->count);
    for (size_t i = 0; i < left->count; i++)
        ck_assert_str_eq(left->items[i], right->items[i]);
}

static void assert_same_object(const void *left, const void *right)
{
    json_auto_t *one = object_to_json(left), *other = object_to_json(right);
    ck_assert(json_equal(one, other));
}

#define SAME(member) ck_assert(a->member == b->member)

static void assert_same(const struct scenario *a, const struct scenario *b)
{
    const char *const pairs[][2] = {{a->name, b->name},           {a->workload, b->workload},
                                    {a->directory, b->directory}, {a->python, b->python},
                                    {a->golden, b->golden},       {a->oom.library, b->oom.library}};
    ck_assert_pstr_eq(a->drive, b->drive);
    ck_assert_pstr_eq(a->ready, b->ready);
    ck_assert_pstr_eq(a->test, b->test);
    SAME(is_command), SAME(each_test);
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        ck_assert_pstr_eq(pairs[i][0], pairs[i][1]);
    assert_same_strings(&a->program, &b->program);
    assert_same_strings(&a->path, &b->path);
    assert_same_strings(&a->required, &b->required);
    assert_same_strings(&a->env, &b->env);
    assert_same_strings(&a->params, &b->params);
    SAME(order.count), SAME(tolerance.count), SAME(expect.count);
    for (size_t i = 0; i < a->order.count; i++)
        SAME(order.items[i]);
    for (size_t i = 0; i < a->tolerance.count; i++)
        assert_same_object(a->tolerance.items[i], b->tolerance.items[i]);
    for (size_t i = 0; i < a->expect.count; i++)
        assert_same_object(a->expect.items[i], b->expect.items[i]);
    SAME(inference_threads), SAME(churn_threads), SAME(oom_threads), SAME(test_threads), SAME(churn);
    ck_assert_pstr_eq(a->hold.function, b->hold.function);
    SAME(hold.offset), SAME(hold.nth), SAME(hold.warm), SAME(hold.before), SAME(hold.crossed), SAME(fail_on);
    SAME(host), SAME(schedule), SAME(switch_interval), SAME(steps), SAME(trials), SAME(guard);
    SAME(provoke), SAME(single_threaded);
    SAME(memory_checks), SAME(fork), SAME(plan), SAME(timeout), SAME(memory_limit), SAME(oom.mode);
    SAME(oom.allocator), SAME(oom.phase), SAME(oom.burst), SAME(oom.every), SAME(oom.has_min_size);
    SAME(oom.min_size), SAME(oom.max_size), SAME(oom.nth), SAME(oom.site), SAME(oom.budget),
        SAME(oom.probability);
}

START_TEST(any_scenario_survives_copying_saving_and_loading)
{
    unit_write("in/w.py", "");
    for (uint64_t seed = 0; seed < 500; seed++) {
        struct error err;
        state = seed;
        struct scenario *original = random_scenario(), *copy = object_copy(original);
        ck_assert(scenario_save(copy, "in/saved.yaml", texts[below(COUNT_OF(texts))], &err));
        object_free(copy);
        struct scenario *loaded = scenario_load("in/saved.yaml", &err);
        ck_assert_msg(loaded, "seed %d: %s", (int)seed, err.message);
        assert_same(original, loaded);
        object_free(original);
        object_free(loaded);
    }
}
END_TEST

START_TEST(a_saved_scenario_is_short_and_can_move_with_its_folder)
{
    struct error err;
    unit_write("a/code/w.py", "");
    struct scenario *s = scenario_new("s");
    s->workload = path_absolute("a/code/w.py");
    s->churn_threads = 2;
    s->timeout = 1.5;
    ck_assert(scenario_save(s, "a/s.yaml", "One.\n\nTwo.\n", &err));
    char *text = file_read("a/s.yaml", 1000, NULL, &err);
    ck_assert_str_eq(text, "# One.\n#\n# Two.\nworkload: code/w.py\nthreads: {churn: 2}\ntimeout: 1.5s\n");
    ck_assert(!scenario_save(s, "missing/s.yaml", NULL, &err));
    free(text);
    object_free(s);
}
END_TEST

/* Each is as the first release wrote it, whose runs can be resumed only while the text is the same. */
static const char *const released[] = {
    "tolerance: {}\n",
    "tolerance: {a: {cosine: 0.999999999999}, b: {top_k: 5, psnr: 37.5}}\n",
    "tolerance: {b: {window: 0.5, atol: 1.0}, a: {}, '*': {share: 0.25, rtol: 0.1}}\n",
    "expect:\n- {title: \"\", kind: [oom, crash]}\n- {module: m, culprit: f}\n",
    "params:\n- {z: 0.1, a: [1e+300, -0.0, \"1\", null]}\n- {}\norder: [1, 0]\n",
};

START_TEST(the_saved_text_is_the_released_one)
{
    struct error err;
    g_autofree char *text = g_strconcat("program: [-V]\n", released[_i], NULL);
    AUTO_OBJECT struct scenario *s = scenario_parse("s.yaml", text, strlen(text), &err);
    AUTO_OBJECT struct scenario *copy = object_copy(s);
    g_autofree char *saved = scenario_format(copy, "s.yaml", NULL);
    ck_assert_str_eq(saved, text);
}
END_TEST

void unit_add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_saved_text_is_the_released_one, 0, COUNT_OF(released));
    tcase_add_test(tests, any_scenario_survives_copying_saving_and_loading);
    tcase_add_test(tests, a_saved_scenario_is_short_and_can_move_with_its_folder);
}
