#include "probe/races/survey.h"

#include "probe/features/gil.h"
#include "probe/races/barrier.h"
#include "probe/races/references.h"
#include "probe/races/sites.h"
#include "probe/recording/evidence.h"
#include "probe/recording/tally.h"
#include "util/seeds.h"

enum { TRIES = 64, RECORDED_FRAMES = 12 };

static struct tally keys[2 * MAX_SURVEYED_WRITES], atomic_words[1 << 14];

/* By the place of its key. */
static struct writer {
    struct record *record;
    const struct module *entry;
    bool pending;
} writers[COUNT_OF(keys)];
static uint32_t writer_count;

/* Writes with the GIL since it could last change hands. They count if the next such place is in their call.
 */
static struct writer *pending[MAX_SURVEYED_WRITES];
static size_t pending_count;

static uint64_t window;

static void record_violation(uintptr_t instruction, int change)
{
    static struct tally seen[MAX_SEEN];
    if (!probe.instructions.guard || !tally_first_time(seen, hash_mix(0, instruction), LIMIT_SEEN))
        return;
    struct stack stack = sites_stack(instruction);
    enum gil_history history = gil_record_history();
    evidence_write(RECORD_VIOLATION, .as.violation = {.act = ACT_REFER, .gil_history = history},
                   .stack = &stack, .with_python = true,
                   .texts = TEXTS(change > 0 ? "Py_INCREF" : "Py_DECREF"));
}

/* NULL where there is no room, or another thread is adding it. */
static struct writer *writer_of(uintptr_t instruction, const struct race_site *site, uintptr_t address)
{
    struct tally *key = tally_find(keys, COUNT_OF(keys), TRIES, hash_mix(site->with_gil, instruction),
                                   LOAD(writer_count) < MAX_SURVEYED_WRITES);
    if (!key) {
        probe_note_limit(LIMIT_SURVEYED_WRITES);
        return NULL;
    }
    struct writer *writer = &writers[key - keys];
    if (ADD(key->count, 1) == 1) {
        ADD(writer_count, 1);
        struct stack stack = sites_stack(instruction);
        writer->entry = sites_entry(&stack);
        stack.count = MIN(stack.count, RECORDED_FRAMES);
        sites_record_static(address);
        STORE(writer->record, evidence_write(RECORD_WRITE, .as.write.site = *site, .stack = &stack));
    }
    return LOAD(writer->record) ? writer : NULL;
}

static void count_write(const struct writer *writer)
{
    if (ADD(writer->record->as.write.count, 1) == 1)
        writer->record->as.write.window = LOAD(window);
}

/* A plain store to a word that atomic instructions also change is most likely the release of a lock. */
static bool is_atomic(const struct access *write)
{
    uint64_t key = hash_mix(0, write->address);
    return tally_find(atomic_words, COUNT_OF(atomic_words), TRIES, key, write->operand.atomic) ||
           write->operand.atomic;
}

static void observe(const struct access *write, const unsigned char *before, ucontext_t *context)
{
    size_t width = MIN(write->operand.width, AGE_PAGE_SIZE - write->address % AGE_PAGE_SIZE);
    if (!age_is_old(write->address) || is_atomic(write) ||
        memcmp(before, (const void *)write->address, width) == 0)
        return;
    struct race_site site;
    uintptr_t instruction = sites_describe(write, context, &site);
    if (!instruction)
        return;
    int change = site.anchor == ANCHOR_OPERAND ? references_change(write, before) : 0;
    if (change && !site.with_gil)
        record_violation(instruction, change);
    if (change || modules_kind_at(write->address) == MODULE_INTERPRETER ||
        (site.with_gil && self.role != ROLE_INFERENCE))
        return;
    struct writer *writer = writer_of(instruction, &site, write->address);
    if (writer && !site.with_gil) {
        count_write(writer);
    } else if (writer && !writer->pending && pending_count < COUNT_OF(pending)) {
        writer->pending = true;
        pending[pending_count++] = writer;
    }
}

bool survey_begin(void)
{
    sites_prepare();
    references_prepare();
    gil_trace_releases();
    return barrier_raise(observe);
}

void survey_reach_switch(bool thorough)
{
    if (pending_count) {
        struct stack stack = stack_capture(MAX_FRAMES);
        while (pending_count) {
            struct writer *writer = pending[--pending_count];
            writer->pending = false;
            if (sites_is_inside(&stack, writer->entry))
                count_write(writer);
        }
    }
    ADD(window, 1);
    barrier_close(thorough);
}

void survey_end(void)
{
    barrier_lower();
    evidence_write(RECORD_SURVEYED, .stack = NULL);
}
