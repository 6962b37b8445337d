#include "plan/parts.h"

#include <string.h>

#include "util/seeds.h"

enum { CALM_STEPS = 1024 };
#define CALM_SECONDS 0.5

static uint64_t pick(const struct trial *trial, uint64_t question, uint64_t choices)
{
    return hash_mix(trial->seed, question) % choices;
}

static void use_threads(struct trial *trial, int threads, enum schedule schedule)
{
    static const double intervals[] = {1e-6, 0, 20e-6, 500e-6};
    trial->mix.inference_threads = threads;
    trial->mix.schedule = schedule;
    trial->mix.switch_interval =
        schedule == SCHEDULE_SERIAL ? 0 : intervals[pick(trial, 10, COUNT_OF(intervals))];
}

static int some_threads(const struct trial *trial)
{
    static const int counts[] = {2, 2, 3, 4, 4, 8};
    return counts[pick(trial, 11, COUNT_OF(counts))];
}

/* Whatever is set up on first use can race only at a trial's start, and a short forked trial costs little. */
static void often_keep_short(struct trial *trial, int64_t turn)
{
    if (turn >= 2 && pick(trial, 13, 4) != 0)
        trial->mix.steps = 0;
}

static bool shape_calm(struct trial *trial, int64_t turn, size_t case_count)
{
    (void)case_count;
    trial->mix.steps = CALM_STEPS;
    trial->seconds = CALM_SECONDS;
    trial->measure_memory = turn == 0;
    return true;
}

static bool shape_memory(struct trial *trial, int64_t turn, size_t case_count)
{
    (void)case_count;
    trial->mix.memory_checks = true;
    trial->finalize = turn == 0;
    if (turn > 0)
        use_threads(trial, some_threads(trial), turn % 2 ? SCHEDULE_DELAYS : SCHEDULE_PLAIN);
    return true;
}

static bool shape_threads(struct trial *trial, int64_t turn, size_t case_count)
{
    (void)case_count;
    use_threads(trial, turn == 0 ? 4 : some_threads(trial), SCHEDULE_PLAIN);
    often_keep_short(trial, turn);
    return true;
}

static bool shape_schedules(struct trial *trial, int64_t turn, size_t case_count)
{
    (void)case_count;
    use_threads(trial, turn < 2 ? 2 : some_threads(trial), turn % 2 ? SCHEDULE_SERIAL : SCHEDULE_DELAYS);
    often_keep_short(trial, turn);
    return true;
}

static bool shape_churn(struct trial *trial, int64_t turn, size_t case_count)
{
    (void)case_count;
    use_threads(trial, turn % 2 ? some_threads(trial) : 1,
                pick(trial, 12, 2) ? SCHEDULE_DELAYS : SCHEDULE_PLAIN);
    trial->mix.churn_threads = 2;
    return true;
}

static bool shape_hosts(struct trial *trial, int64_t turn, size_t case_count)
{
    (void)case_count;
    trial->mix.host = turn % 2 ? HOST_PYTHON : HOST_CALLBACK;
    trial->finalize = turn == 0;
    if (turn > 0)
        use_threads(trial, some_threads(trial), pick(trial, 12, 2) ? SCHEDULE_DELAYS : SCHEDULE_PLAIN);
    return true;
}

/* The calm pass has gone forwards. This goes backwards, and then in seeded orders with repeats. */
static bool shape_orders(struct trial *trial, int64_t turn, size_t case_count)
{
    trial->order_length = turn == 0 ? case_count : 2 * case_count;
    for (size_t i = 0; i < trial->order_length; i++)
        trial->order[i] = (uint16_t)(turn == 0 ? case_count - 1 - i : pick(trial, 100 + i, case_count));
    /* A cache on disk would remember the first order that it saw. */
    trial->own_caches = turn == 0;
    trial->mix.steps = 0;
    trial->passes = turn == 0 ? 2 : 1;
    return case_count > 1 && turn < (int64_t)(8 * case_count * case_count);
}

static bool sweep_allocator(struct trial *trial, enum allocator allocator)
{
    trial->mix.oom.mode = FAULT_SWEEP;
    trial->mix.oom.allocator = allocator;
    trial->mix.oom.burst = allocator == ALLOCATOR_DEVICE ? BURST_FOREVER : 0;
    trial->lenient = true;
    return true;
}

static bool shape_python_sweep(struct trial *trial, int64_t turn, size_t case_count)
{
    (void)turn, (void)case_count;
    return sweep_allocator(trial, ALLOCATOR_PYTHON);
}

static bool shape_malloc_sweep(struct trial *trial, int64_t turn, size_t case_count)
{
    (void)turn, (void)case_count;
    return sweep_allocator(trial, ALLOCATOR_MALLOC);
}

static bool shape_device_sweep(struct trial *trial, int64_t turn, size_t case_count)
{
    (void)turn, (void)case_count;
    return sweep_allocator(trial, ALLOCATOR_DEVICE);
}

const struct part parts[PART_COUNT] = {
    {"calm", 1, 1, false, shape_calm},
    {"memory", 3, 1, false, shape_memory},
    {"threads", 8, 1, false, shape_threads},
    {"schedules", 8, 2, false, shape_schedules},
    {"churn", 3, 1, false, shape_churn},
    {"hosts", 3, 2, false, shape_hosts},
    {"orders", 2, 1, false, shape_orders},
    {"oom-malloc", 8, 1, true, shape_malloc_sweep},
    {"oom-python", 8, 1, true, shape_python_sweep},
    {"oom-device", 8, 1, true, shape_device_sweep},
};

static bool is_named(const struct part *part, const char *name, size_t length)
{
    return length > 0 && strncmp(part->name, name, length) == 0 &&
           (!part->name[length] || part->name[length] == '-');
}

static bool is_listed(const struct part *part, const char *names)
{
    for (const char *at = names; *at; at += strspn(at, ", ")) {
        size_t length = strcspn(at, ", ");
        if (is_named(part, at, length))
            return true;
        at += length;
    }
    return false;
}

bool part_is_chosen(const struct part *part, const char *only, const char *skip)
{
    return (!only || is_listed(part, only)) && !(skip && is_listed(part, skip));
}

bool parts_check_names(const char *names, struct error *err)
{
    for (const char *at = names; at && *(at += strspn(at, ", ")); at += strcspn(at, ", ")) {
        int length = (int)strcspn(at, ", ");
        bool known = false;
        char all[256] = "";
        for (size_t i = 0; i < PART_COUNT; i++) {
            known |= is_named(&parts[i], at, (size_t)length);
            snprintf(all + strlen(all), sizeof all - strlen(all), "%s%s", i ? ", " : "", parts[i].name);
        }
        if (!known)
            return error_set(err, "the plan has no part \"%.*s\"; its parts are %s", length, at, all);
    }
    return true;
}
