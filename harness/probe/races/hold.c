#include "probe/races/hold.h"

#include "probe/base/cpu.h"
#include "probe/races/age.h"
#include "probe/races/paths.h"
#include "probe/races/sites.h"
#include "probe/races/turns.h"
#include "probe/races/watch.h"
#include "probe/recording/evidence.h"
#include "probe/recording/slots.h"

static const struct race_settings *const settings = &probe.instructions.race;

/* One of the two is set at a time, so that the instruction runs as it is, between them. */
static struct breakpoint {
    uintptr_t address;
    unsigned char original;
} at_write, after_write;

/* The first thread's team are the workers that run the same loop. They get this long to come to the write. */
#define TEAM_SECONDS 0.005

enum seeking { SEEKING_NONE, SEEKING_FIRST, SEEKING_TEAM, SEEKING_SECOND };

static struct {
    enum seeking seeking;
    struct operand operand;
    uint64_t passes, old_passes;
    uintptr_t target; /* of the first thread's write */
} hold;

/* The write that this thread is making, or has made with the GIL. */
static _Thread_local struct write {
    uintptr_t target;
    uint64_t nth;
    unsigned char before[OPERAND_WIDEST];
} making, made;

/* Of the first thread's write. Too large to be each thread's. */
static struct {
    struct stack stack;
    char python_stack[MAX_PYTHON_STACK];
    enum access_gil gil;
} place;
static const struct module *entry;

static void set(const struct breakpoint *breakpoint)
{
    cpu_set_breakpoint(breakpoint->address);
}

static void clear(const struct breakpoint *breakpoint)
{
    *(volatile unsigned char *)breakpoint->address = breakpoint->original;
}

static void stop_seeking(void)
{
    if (EXCHANGE(hold.seeking, SEEKING_NONE) == SEEKING_NONE)
        return;
    clear(&at_write);
    clear(&after_write);
}

static void wait_as_first(void)
{
    if (settings->named)
        watch_begin(hold.target, WATCH_OTHERS);
    turns_pass(TURN_FIRST_PAUSED);
    turns_hold_until(TURN_SECOND_PAUSED);
    /* A second thread that had to wait would now run beside this one, and a touch of its would prove nothing.
     */
    stop_seeking();
    watch_end();
    /* That thread may have freed it. */
    if (settings->named && age_is_old(hold.target))
        watch_begin(hold.target, WATCH_OWN);
    turns_pass(TURN_FIRST_RESUMED);
}

static void wait_as_teammate(void)
{
    turns_await(TURN_FIRST_RESUMED);
}

static void wait_as_second(void)
{
    turns_pass(TURN_SECOND_PAUSED);
    turns_hold_until(TURN_FIRST_DONE);
}

static void wait_without_gil(void (*wait)(void))
{
    self.busy++;
    if (sites_own_gil() == ACCESS_WITH_GIL)
        python_without_gil(wait);
    else
        wait();
    self.busy--;
}

static bool has_workers(void)
{
    for (uint32_t i = 0; i < probe.state->header.slot_count; i++)
        if (LOAD(probe.state->slots[i].tid) && probe.state->slots[i].role == ROLE_LIBRARY)
            return true;
    return false;
}

static void hold_own(const struct write *write)
{
    if (LOAD(hold.seeking) == SEEKING_SECOND && turns_have_passed(TURN_FIRST_PAUSED)) {
        stop_seeking();
        wait_without_gil(wait_as_second);
        return;
    }
    if (!SWAP_IF(hold.target, 0, write->target)) {
        wait_without_gil(wait_as_teammate);
        return;
    }
    hold.passes = 0;
    STORE(hold.seeking, SEEKING_TEAM);
    if (!settings->site.with_gil && has_workers())
        futex_wait(&(uint32_t){0}, 0, TEAM_SECONDS);
    STORE(hold.seeking, SEEKING_SECOND);
    if (!settings->crossed)
        stop_seeking();
    if (settings->named)
        paths_record(write->target);
    evidence_write(RECORD_HOLD, .as.access = {true, place.gil, .nth = write->nth}, .stack = &place.stack,
                   .python_stack = place.python_stack);
    wait_without_gil(wait_as_first);
}

static void note_place(void)
{
    if (LOAD(hold.target))
        return;
    self.busy++;
    place.stack = sites_stack(at_write.address);
    place.gil = sites_own_gil();
    entry = sites_entry(&place.stack);
    if (settings->named)
        stack_python(place.python_stack, sizeof place.python_stack, true);
    self.busy--;
}

static size_t width_at(uintptr_t target)
{
    return MIN(hold.operand.width, AGE_PAGE_SIZE - target % AGE_PAGE_SIZE);
}

static bool is_sought(uintptr_t target, uint64_t *nth)
{
    if (self.immune || self.busy || settings->site.with_gil != (sites_own_gil() == ACCESS_WITH_GIL))
        return false;
    if (LOAD(hold.seeking) == SEEKING_SECOND)
        return target == hold.target && turns_have_passed(TURN_FIRST_PAUSED);
    if (!age_is_old(target) || (settings->site.with_gil && self.role != ROLE_INFERENCE))
        return false;
    if (LOAD(hold.seeking) == SEEKING_TEAM)
        return true;
    *nth = ADD(hold.old_passes, 1);
    return *nth >= settings->nth;
}

static void reach_write(const ucontext_t *context)
{
    struct write write = {.target = sites_target(&settings->site, &hold.operand, context)};
    bool sought = is_sought(write.target, &write.nth), is_first = LOAD(hold.seeking) == SEEKING_FIRST;
    making.target = 0;
    if (sought && settings->before) {
        note_place();
        hold_own(&write);
    } else if (sought) {
        making = write;
        if (is_first)
            memcpy(making.before, (const void *)write.target, width_at(write.target));
    }
    ADD(probe.state->header.beats, 1);
    if (ADD(hold.passes, 1) > MAX_HOLD_PASSES) {
        if (is_first && !hold.old_passes)
            probe_note_limit(LIMIT_HOLD_PASSES);
        stop_seeking();
    }
    if (LOAD(hold.seeking))
        set(&after_write);
    clear(&at_write);
}

static void leave_write(void)
{
    clear(&after_write);
    if (LOAD(hold.seeking))
        set(&at_write);
    struct write write = making;
    making.target = 0;
    /* A call or a string instruction writes more than was kept. */
    bool is_whole = settings->site.anchor == ANCHOR_OPERAND && !hold.operand.string_length;
    if (!write.target || made.target || !LOAD(hold.seeking) ||
        (write.nth && is_whole &&
         memcmp(write.before, (const void *)write.target, width_at(write.target)) == 0))
        return;
    note_place();
    if (settings->site.with_gil && !settings->at_once)
        made = write;
    else
        hold_own(&write);
}

static bool on_trap(const siginfo_t *info, ucontext_t *context)
{
    uintptr_t address = cpu_register(context, CPU_INSTRUCTION) - 1;
    if (info->si_code != SI_KERNEL || !at_write.address ||
        (address != at_write.address && address != after_write.address))
        return false;
    cpu_set_register(context, CPU_INSTRUCTION, address);
    if (address == at_write.address)
        reach_write(context);
    else
        leave_write();
    return true;
}

static bool prepare(struct breakpoint *breakpoint, uintptr_t address)
{
    *breakpoint = (struct breakpoint){address, *(const unsigned char *)address};
    return libc_protect_page(address, PROT_READ | PROT_WRITE | PROT_EXEC);
}

void hold_begin(void)
{
    uintptr_t instruction = sites_find(&settings->site);
    memset(&hold, 0, sizeof hold);
    place.python_stack[0] = '\0';
    if (!instruction)
        return;
    if (!prepare(&at_write, instruction) || !prepare(&after_write, instruction + settings->site.length)) {
        probe_note_limit(LIMIT_NO_SURVEY);
        return;
    }
    if (settings->site.anchor == ANCHOR_OPERAND)
        hold.operand = operand_decode((const unsigned char *)instruction);
    if (settings->named)
        watch_prepare();
    traps_add(SIGTRAP, on_trap);
    STORE(hold.seeking, SEEKING_FIRST);
    set(&at_write);
}

void hold_reach_switch(void)
{
    struct write write = made;
    made.target = 0;
    if (!write.target)
        return;
    struct stack stack = stack_capture(MAX_FRAMES);
    if (LOAD(hold.seeking) && sites_is_inside(&stack, entry))
        hold_own(&write);
}

void hold_end(void)
{
    stop_seeking();
    watch_end();
    if (!at_write.address)
        return;
    /* A thread that was in a handler may have set one again. */
    clear(&at_write);
    clear(&after_write);
}
