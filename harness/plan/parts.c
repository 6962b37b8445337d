#include "plan/parts.h"

enum { CALM_STEPS = 1024 };
#define CALM_SECONDS 0.5

static void use_threads(struct trial *trial, int threads, enum schedule schedule)
{
    static const double intervals[] = {1e-6, 0, 20e-6, 500e-6};
    trial->mix.inference_threads = trial->mix.single_threaded ? 1 : threads;
    trial->mix.schedule = schedule;
    trial->mix.switch_interval =
        schedule == SCHEDULE_SERIAL ? 0 : intervals[trial_pick(trial, 10, COUNT_OF(intervals))];
}

static int some_threads(const struct trial *trial)
{
    static const int counts[] = {2, 2, 3, 4, 4, 8};
    return counts[trial_pick(trial, 11, COUNT_OF(counts))];
}

/* Whatever is set up on first use can race only at a trial's start, and a short forked trial costs little. */
static void often_keep_short(struct trial *trial, int64_t turn)
{
    if (turn >= 2 && trial_pick(trial, 13, 4) != 0)
        trial->mix.steps = 0;
}

static void shape_calm(struct trial *trial, int64_t turn)
{
    trial->mix.steps = CALM_STEPS;
    trial->seconds = CALM_SECONDS;
    trial->fresh = trial->finalize = trial->measure_memory = turn == 0 && !trial->traits->steps_tests;
}

static void shape_leaks(struct trial *trial, int64_t turn)
{
    *trial = trial_for_audit(trial, AUDIT_SUSPECT, turn == 1);
}

static void shape_fills(struct trial *trial, int64_t turn)
{
    *trial = trial_with_fills(trial, trial_fill_bytes[turn]);
    /* One seed, so that one trial with zeros serves them all. */
    trial->seed = trial_seed(0, trial->mix.name, 0);
}

static void shape_memory(struct trial *trial, int64_t turn)
{
    trial->brief_checks = !trial->mix.memory_checks;
    trial->mix.memory_checks = true;
    trial->finalize = turn == 0 && !trial->traits->steps_tests;
    if (turn > 0)
        use_threads(trial, some_threads(trial), turn % 2 ? SCHEDULE_DELAYS : SCHEDULE_PLAIN);
}

static void shape_threads(struct trial *trial, int64_t turn)
{
    use_threads(trial, turn == 0 ? 4 : some_threads(trial), SCHEDULE_PLAIN);
    often_keep_short(trial, turn);
}

static void shape_schedules(struct trial *trial, int64_t turn)
{
    static const enum schedule in_turn[] = {SCHEDULE_DELAYS, SCHEDULE_SERIAL, SCHEDULE_BLIND};
    use_threads(trial, turn < 2 ? 2 : some_threads(trial), in_turn[(size_t)turn % COUNT_OF(in_turn)]);
    often_keep_short(trial, turn);
}

static void shape_churn(struct trial *trial, int64_t turn)
{
    use_threads(trial, turn % 2 ? some_threads(trial) : 1,
                trial_pick(trial, 12, 2) ? SCHEDULE_DELAYS : SCHEDULE_PLAIN);
    trial->mix.churn_threads = 2;
}

static void shape_hosts(struct trial *trial, int64_t turn)
{
    trial->mix.host = turn % 2 ? HOST_PYTHON : HOST_CALLBACK;
    trial->finalize = turn == 0;
    if (turn > 0)
        use_threads(trial, some_threads(trial), trial_pick(trial, 12, 2) ? SCHEDULE_DELAYS : SCHEDULE_PLAIN);
}

/* The calm pass has gone forwards. This goes backwards, and then in seeded orders with repeats. */
static bool arrange_orders(struct trial *trial, int64_t turn, size_t case_count)
{
    trial->order_length = turn == 0 ? case_count : 2 * case_count;
    for (size_t i = 0; i < trial->order_length; i++)
        trial->order[i] = (uint16_t)(turn == 0 ? case_count - 1 - i : trial_pick(trial, 100 + i, case_count));
    /* A cache on disk would remember the first order that it saw. */
    trial->own_caches = turn == 0;
    trial->mix.steps = 0;
    trial->passes = turn == 0 ? 2 : 1;
    return case_count > 1 && turn < (int64_t)(8 * case_count * case_count);
}

const struct part parts[] = {
    {"calm", 1, 1, .shape = shape_calm},
    {"locks", 4, 2, .provokes = true, .turns = 8, .passes = 6},
    {"fills", 8, 1, .shape = shape_fills, .turns = COUNT_OF(trial_fill_bytes), .passes = 2,
     .tests = NOT_FOR_TESTS},
    {"memory", 3, 1, .shape = shape_memory, .loads_anew = true},
    {"races", 12, 1, .passes = 7, .hunts = true, .goes_with = "threads", .needs_threads = true,
     .tests = FOR_TESTS},
    {"leaks", 8, 1, .shape = shape_leaks, .turns = 2, .passes = 12, .tests = FOR_TESTS},
    {"threads", 8, 1, .shape = shape_threads, .meets_first_calls = true, .needs_threads = true,
     .tests = FOR_TESTS},
    {"schedules", 12, 2, .shape = shape_schedules, .meets_first_calls = true, .needs_threads = true,
     .tests = FOR_TESTS},
    {"churn", 3, 1, .shape = shape_churn},
    {"hosts", 3, 2, .shape = shape_hosts, .loads_anew = true, .tests = NOT_FOR_TESTS},
    {"orders", 2, 1, .arrange_cases = arrange_orders, .tests = NOT_FOR_TESTS},
    {"oom-malloc", 8, 1, .sweeps = true, .allocator = ALLOCATOR_MALLOC, .tests = FOR_TESTS},
    {"oom-python", 8, 1, .sweeps = true, .allocator = ALLOCATOR_PYTHON, .tests = FOR_TESTS},
    {"oom-device", 8, 1, .sweeps = true, .allocator = ALLOCATOR_DEVICE, .needs_gpu = true,
     .tests = FOR_TESTS},
    {"first-calls", 4, 1, .provokes = true, .passes = 2, .goes_with = "threads", .needs_threads = true},
    {"gc", 4, 1, .provokes = true, .passes = 4},
    {"fork", 3, 1, .provokes = true, .passes = 6, .shuns_gpu = true},
    {"signals", 3, 1, .provokes = true, .passes = 6},
    {"shutdown", 4, 1, .provokes = true, .passes = 2, .loads_anew = true, .tests = NOT_FOR_TESTS},
};
const size_t part_count = COUNT_OF(parts);

static bool is_listed(const char *name, const char *names)
{
    g_auto(GStrv) words = g_strsplit_set(names, ", ", -1);
    for (char **word = words; *word; word++)
        if (**word && g_str_has_prefix(name, *word) && strchr("-", name[strlen(*word)]))
            return true;
    return false;
}

bool part_is_chosen(const struct part *part, const char *only, const char *skip)
{
    bool skipped =
        skip && (is_listed(part->name, skip) || (part->goes_with && is_listed(part->goes_with, skip)));
    return (!only || is_listed(part->name, only)) && !skipped;
}

bool parts_skip_threads(const char *skip)
{
    return skip && is_listed("threads", skip);
}

bool parts_check_names(const char *names, struct error *err)
{
    g_auto(GStrv) words = g_strsplit_set(names ? names : "", ", ", -1);
    for (char **word = words; *word; word++) {
        bool known = !**word;
        g_autoptr(GString) all = g_string_new("");
        for (size_t i = 0; i < part_count; i++) {
            known |= is_listed(parts[i].name, *word);
            g_string_append_printf(all, "%s%s", i ? ", " : "", parts[i].name);
        }
        if (!known)
            return error_set(err, "the plan has no part \"%s\"; its parts are %s", *word, all->str);
    }
    return true;
}
