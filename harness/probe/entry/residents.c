#include "probe/entry/residents.h"

#include <dirent.h>

#include "probe/recording/modules.h"
#include "probe/recording/slots.h"
#include "util/clock.h"
#include "util/seeds.h"

/* A thread that serves steps wakes in most passes. A monitor's one tick may take a few wake-ups. */
enum { FEWEST_WAKEUPS = 2, MOST_WAKEUPS = 8, SORTS = 64 };
/* OpenMP's workers spin for up to 0.2 s before they sleep. */
enum { SLEEP_CHECKS = 100 };
#define SLEEP_CHECK_INTERVAL 0.005

static struct {
    int tid;
    uint64_t wakeups;
} noted[MAX_SLOTS];

static bool is_resident(const struct thread_slot *slot)
{
    return LOAD(slot->tid) && slot->role == ROLE_LIBRARY;
}

/* By the function that it began in, which has the same name in every process. */
static uint64_t sort_of(const struct thread_slot *slot)
{
    const struct module *module = modules_find(slot->start_routine);
    return module ? hash_mix(module->name_hash, slot->start_routine - module->base) % SORTS : 0;
}

static uint64_t number_after(const char *status, const char *label)
{
    const char *found = strstr(status, label);
    return found ? strtoull(found + strlen(label), NULL, 10) : 0;
}

/* One that is put off by the step that it has just served may find the next waiting, and never sleep. */
static uint64_t wakeups_of(int tid)
{
    char path[64], status[4096];
    snprintf(path, sizeof path, "/proc/self/task/%d/status", tid);
    libc_read_text(path, status, sizeof status);
    return number_after(status, "\nvoluntary_ctxt_switches:") +
           number_after(status, "\nnonvoluntary_ctxt_switches:");
}

void residents_note(void)
{
    for (uint32_t i = 0; i < probe.state->header.slot_count; i++) {
        noted[i].tid = is_resident(&probe.state->slots[i]) ? probe.state->slots[i].tid : 0;
        noted[i].wakeups = noted[i].tid ? wakeups_of(noted[i].tid) : 0;
    }
}

void residents_judge(int64_t passes)
{
    if (passes < FEWEST_WAKEUPS)
        return;
    struct process_header *header = &probe.state->header;
    /* A pool hands each task to another of its threads. */
    uint64_t wakeups[SORTS] = {0}, threads[SORTS] = {0};
    for (uint32_t i = 0; i < header->slot_count; i++) {
        const struct thread_slot *slot = &probe.state->slots[i];
        if (!noted[i].tid || noted[i].tid != slot->tid)
            continue;
        uint64_t now = wakeups_of(slot->tid);
        if (now > noted[i].wakeups) {
            wakeups[sort_of(slot)] += now - noted[i].wakeups;
            threads[sort_of(slot)]++;
        }
    }
    /* Each may have been on its way to sleep. */
    for (size_t sort = 0; sort < SORTS; sort++)
        if (wakeups[sort] >= threads[sort] + (uint64_t)MIN(passes / 2, MOST_WAKEUPS))
            header->setup.busy_threads |= UINT64_C(1) << sort;
    header->setup.threads_judged = true;
}

/* jemalloc, which PyArrow brings, does without its purging threads after a fork. */
static bool is_dispensable(const char *task)
{
    char path[64], name[32];
    snprintf(path, sizeof path, "/proc/self/task/%.20s/comm", task);
    libc_read_text(path, name, sizeof name);
    return strcmp(name, "jemalloc_bg_thd\n") == 0;
}

static int count_others(bool only_needed)
{
    int count = 0;
    DIR *tasks = opendir("/proc/self/task");
    for (struct dirent *entry; tasks && (entry = readdir(tasks));)
        count += entry->d_name[0] != '.' && !(only_needed && is_dispensable(entry->d_name));
    if (tasks)
        closedir(tasks);
    return MAX(count - 1, 0);
}

int residents_count(void)
{
    return count_others(true);
}

/* A thread that the probe did not see start is never among them. */
static int count_asleep(void)
{
    int count = 0;
    for (uint32_t i = 0; i < probe.state->header.slot_count; i++)
        count += is_resident(&probe.state->slots[i]) && slots_is_asleep(probe.state->slots[i].tid);
    return count;
}

bool residents_are_idle(uint64_t busy)
{
    for (uint32_t i = 0; i < probe.state->header.slot_count; i++)
        if (is_resident(&probe.state->slots[i]) && busy >> sort_of(&probe.state->slots[i]) & 1)
            return false;
    for (int checks = 0; checks < SLEEP_CHECKS; checks++) {
        if (count_asleep() >= count_others(false))
            return true;
        clock_sleep(SLEEP_CHECK_INTERVAL);
    }
    return false;
}
