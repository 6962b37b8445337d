#include "probe/audit/inquest.h"

#include <unwind.h>

#include "probe/audit/alibis.h"
#include "probe/audit/balance.h"
#include "probe/audit/calls.h"
#include "probe/audit/counts.h"
#include "probe/audit/deallocators.h"
#include "probe/audit/holders.h"
#include "probe/audit/open_files.h"
#include "probe/audit/survivors.h"
#include "probe/features/lines.h"
#include "probe/features/origins.h"
#include "probe/races/sites.h"
#include "util/clock.h"

enum { WARM_PASSES = 4, FEWEST_PASSES = 2, MOST_PASSES = 16, ZEROED_BYTES = 64 << 10 };
#define QUARTER_SECONDS 0.02
/* Between the early quarters and the late, caches get this long to fill, unless a leak would do harm by then.
 */
enum {
    MIDDLE_STEPS = 1 << 14,
    MIDDLE_BYTES = 256 << 20,
    MIDDLE_BLOCKS = 1 << 20,
    MIDDLE_DESCRIPTORS = 256,
    MIDDLE_THREADS = 128
};
#define MIDDLE_SECONDS 3.0
/* A test has one input, and so fills no cache for long. */
#define TESTS_MIDDLE_SECONDS 0.2

static struct inquest inquest;
static enum period period;
static uint64_t passes;
static struct leaks leaks;
static uint64_t bytes_after[QUARTERS];

static bool is_whole(void)
{
    return probe.instructions.audit.task == AUDIT_LEAKS;
}

void inquest_note_block(struct block block, size_t written)
{
    block.number = LOAD(period);
    /* An old pointer in it would seem to hold something. */
    if (is_whole() && block.sort <= BLOCK_OBJECT && written < MIN(block.size, ZEROED_BYTES))
        memset((char *)block.start + written, 0, MIN(block.size, ZEROED_BYTES) - written);
    if (is_whole() && block.number && !self.immune &&
        (block.number != PERIOD_MIDDLE || block.size >= SWELLING_BYTES)) {
        block.origin = origins_here(ORIGIN_FRAMES);
        survivors_note_block(&block, LOAD(passes));
    }
    if (is_whole() || block.number)
        ledger_add(block);
    balance_note_block(&block);
}

/* All else here runs with self.busy, so that its own objects are not followed. */
static void take_pass(void)
{
    self.busy--;
    for (int64_t step = 0; step < inquest.pass_length; step++)
        inquest.take_step(inquest.runner);
    self.busy++;
    ADD(passes, 1);
}

static void collect(void)
{
    python_clear_caches();
    python_discard(python_call_in("gc", "collect", "()"));
}

/* Returns the growth of descriptors, with all else that a leak's record needs. */
static struct leak_payload take_quarters(enum period first, uint64_t passes_in_each)
{
    struct leak_payload files = {RESOURCE_DESCRIPTORS, .first_step = passes * (uint64_t)inquest.pass_length,
                                 .passes = passes_in_each,
                                 .steps = passes_in_each * (uint64_t)inquest.pass_length};
    collect();
    counts_begin(first == PERIOD_LATE);
    for (size_t quarter = 0; quarter < QUARTERS; quarter++) {
        files.amounts[quarter] = -open_files_count();
        STORE(period, first + quarter);
        for (uint64_t pass = 0; pass < passes_in_each; pass++)
            take_pass();
        collect();
        counts_sample(quarter);
        bytes_after[quarter] = ledger_bytes();
        files.amounts[quarter] += open_files_count();
    }
    STORE(period, first + QUARTERS);
    return files;
}

static bool keeps_growing(const struct leak_payload *files)
{
    for (size_t quarter = 0; quarter < QUARTERS; quarter++)
        if (files->amounts[quarter] <= 0)
            return false;
    return true;
}

/* One buffer that grows leaves no more blocks, and may be enlarged only once in all the quarters. */
static bool bytes_grew(void)
{
    for (size_t quarter = 1; quarter < QUARTERS; quarter++)
        if (bytes_after[quarter] < bytes_after[quarter - 1])
            return false;
    return bytes_after[QUARTERS - 1] > bytes_after[0];
}

static void take_middle(bool counts_files)
{
    double deadline = clock_seconds() + (probe.instructions.is_test ? TESTS_MIDDLE_SECONDS : MIDDLE_SECONDS);
    uint64_t bytes = ledger_bytes(), blocks = ledger_count(), threads = probe.state->header.slot_count;
    int64_t files = open_files_count();
    uint64_t asked = probe.instructions.audit.middle_steps, most = asked ? asked : MIDDLE_STEPS;
    for (uint64_t steps = 0; steps < most && clock_seconds() < deadline;
         steps += (uint64_t)inquest.pass_length) {
        if (ledger_bytes() > bytes + MIDDLE_BYTES || ledger_count() > blocks + MIDDLE_BLOCKS ||
            probe.state->header.slot_count > threads + MIDDLE_THREADS ||
            (counts_files && open_files_count() > files + MIDDLE_DESCRIPTORS))
            break;
        take_pass();
    }
}

static void add_drifts(const struct heap_graph *graph, struct leak_payload blank)
{
    struct leak *leak;
    for (struct drift *drift = NULL; (drift = counts_next(drift)) && (leak = leaks_add(&leaks));) {
        leak->is = blank;
        leak->is.resource = RESOURCE_REFERENCES;
        leak->is.holding = HOLDING_UNBALANCED;
        leak->value = drift->value;
        for (size_t quarter = 0; quarter < QUARTERS; quarter++)
            leak->is.amounts[quarter] = drift->changes[quarter];
        OWNED_TEXT char *type = python_type_name(drift->value);
        snprintf(leak->what, sizeof leak->what, "%s", type);
        /* All who use a small number share one object, so its path says nothing. */
        OWNED_TEXT char *number =
            python_type_is(drift->value, "int bool") ? python_text(py.PyObject_Repr(drift->value)) : NULL;
        if (number)
            snprintf(leak->path, sizeof leak->path, "the %s %.40s", type, number);
        else
            holders_name(leak, graph, drift->value);
    }
}

/* From the change of the count, where that was seen, out to the guilty call. */
static struct stack stack_of_call(const struct leak *leak, uintptr_t glue)
{
    struct stack stack = leak->change;
    /* A call that is followed returns to a breakpoint, where its stack ends. */
    while (stack.count && !modules_find(stack.frames[stack.count - 1]))
        stack.count--;
    if (stack.count && glue &&
        (uintptr_t)_Unwind_FindEnclosingFunction((void *)(stack.frames[stack.count - 1] + 1)) == glue)
        stack.count--;
    if (leak->entry && !stack.count)
        stack.frames[stack.count++] = leak->entry;
    return stack;
}

static void record(const struct leak *leak)
{
    struct evidence evidence = {RECORD_LEAK, .as.leak = leak->is,
                                .texts = TEXTS(leak->what, leak->path, leak->holder_type)};
    uintptr_t glue = calls_glue_of(leak->entry), named = leak->static_holder;
    if (leak->deallocator) {
        named = leak->deallocator;
        evidence.as.leak.names_deallocator = true;
    } else if (glue && !leak->change.count) {
        named = glue;
        evidence.as.leak.names_glue = true;
    }
    if (named)
        sites_record_static(named);
    if (leak->origin) {
        origins_record(leak->origin, leak->entry ? (struct evidence){.type = RECORD_BLOCK} : evidence);
        if (!leak->entry)
            return;
    }
    char python_stack[MAX_PYTHON_STACK];
    struct stack stack = stack_of_call(leak, glue);
    lines_spell(leak->line, python_stack, sizeof python_stack);
    evidence.as.leak.names_call = leak->entry != 0;
    evidence.stack = &stack;
    evidence.python_stack = python_stack;
    evidence_append(&evidence);
}

static void find_causes(struct leak_payload files, bool files_leak)
{
    struct leak_payload blank = files;
    if (inquest.come_to_rest)
        inquest.come_to_rest(inquest.runner);
    alibis_judge();
    bool any = survivors_judge(passes) || counts_next(NULL);
    struct heap_graph graph = any ? heap_graph_build(inquest.state, inquest.globals) : (struct heap_graph){0};
    survivors_gather(&leaks, &graph, blank);
    add_drifts(&graph, blank);
    heap_graph_release(&graph);
    bool needs_calls = files_leak;
    for (size_t i = 0; i < leaks.count; i++)
        needs_calls |= leaks.items[i].is.holding == HOLDING_UNBALANCED;
    if (needs_calls && !inquest.come_to_rest)
        calls_find_entries(counts_census());
    collect();
    if (!inquest.come_to_rest) {
        deallocators_find(&leaks, take_pass, collect);
        balance_find_calls(&leaks, take_pass);
    }
    if (files_leak)
        open_files_find_leaks(&leaks, files, take_pass, collect);
    for (size_t i = 0; i < leaks.count; i++)
        record(&leaks.items[i]);
}

static void watch_counts(void)
{
    if (!inquest.come_to_rest)
        counts_watch(inquest.state, inquest.globals);
}

void inquest_hold(struct inquest given)
{
    inquest = given;
    self.busy++;
    watch_counts();
    double began = 0;
    while (passes < WARM_PASSES) {
        began = clock_seconds();
        take_pass();
    }
    double fitting = QUARTER_SECONDS / (clock_seconds() - began);
    uint64_t passes_in_each = (uint64_t)MAX(MIN(fitting, MOST_PASSES), FEWEST_PASSES);
    watch_counts();

    struct leak_payload early = take_quarters(PERIOD_EARLY, passes_in_each);
    struct audited_payload audited = {.grows = survivors_count_early() +
                                               (keeps_growing(&early) ? (uint64_t)early.amounts[1] : 0)};
    for (struct drift *drift = NULL; (drift = counts_next(drift));)
        *(drift->sign < 0 ? &audited.falls : &audited.grows) += (uint64_t)abs(drift->changes[1]);
    audited.grows = audited.grows * 1000 / passes_in_each + bytes_grew();
    audited.falls = audited.falls * 1000 / passes_in_each;
    if (is_whole()) {
        alibis_begin();
        take_middle(keeps_growing(&early));
        collect();
        alibis_note_holders();
        struct leak_payload late = take_quarters(PERIOD_LATE, passes_in_each);
        find_causes(late, keeps_growing(&early) && keeps_growing(&late));
    }
    evidence_write(RECORD_AUDITED, .as.audited = audited);
    probe.state->header.stage = STAGE_SHUTDOWN;
}
