#include "probe/races/watch.h"

#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>

#include "probe/races/age.h"
#include "probe/races/sites.h"
#include "probe/recording/evidence.h"
#include "probe/recording/slots.h"

/* Linux 5.13 brought these, and older headers lack them. The flags' word follows `read_format`. */
#define INHERIT_BY_THREADS (UINT64_C(1) << 35)
#define REMOVE_ON_EXEC (UINT64_C(1) << 36)
#define SEND_SIGTRAP (UINT64_C(1) << 37)

/* Other accesses to the page that are let through, one at a time, before it is left open. */
enum { PAGE_STEPS = 100000 };

static struct {
    uintptr_t address; /* it stays, since a fault may be on its way */
    bool on, by_page;
    enum watched watched;
    int holder;
    uint32_t steps;
    /* The processor can't tell a read, so each thread has a second watchpoint, which counts writes. */
    struct watchpoints {
        int accesses, writes;
    } points[MAX_SLOTS];
    uint32_t point_count;
} watch;

static int open_watchpoint(uintptr_t address, int tid, bool signals, bool reads_too)
{
    struct perf_event_attr attributes = {
        .size = sizeof attributes,
        .type = PERF_TYPE_BREAKPOINT,
        .bp_type = reads_too ? HW_BREAKPOINT_RW : HW_BREAKPOINT_W,
        .bp_addr = address,
        .bp_len = HW_BREAKPOINT_LEN_1,
        .sample_period = signals,
        .inherit = 1,
        .exclude_kernel = 1,
        .exclude_hv = 1,
    };
    uint64_t flags;
    char *place =
        (char *)&attributes + offsetof(struct perf_event_attr, read_format) + sizeof attributes.read_format;
    memcpy(&flags, place, sizeof flags);
    flags |= INHERIT_BY_THREADS | REMOVE_ON_EXEC | (signals ? SEND_SIGTRAP : 0);
    memcpy(place, &flags, sizeof flags);
    return (int)syscall(SYS_perf_event_open, &attributes, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

int watch_own_writes(uintptr_t address)
{
    return open_watchpoint(address, 0, true, false);
}

/* Returns whether any had counted a write. */
static bool close_watchpoints(void)
{
    bool written = false;
    for (uint32_t i = EXCHANGE(watch.point_count, 0); i-- > 0;) {
        uint64_t count = 0;
        written |= syscall(SYS_read, watch.points[i].writes, &count, sizeof count) > 0 && count;
        syscall(SYS_close, watch.points[i].writes);
        syscall(SYS_close, watch.points[i].accesses);
    }
    return written;
}

static bool is_watched(int tid)
{
    return tid && (watch.watched >= WATCH_ALL || (tid == watch.holder) == (watch.watched == WATCH_OWN));
}

static bool open_watchpoints(void)
{
    for (uint32_t i = 0; i < probe.state->header.slot_count; i++) {
        int tid = LOAD(probe.state->slots[i].tid);
        if (!is_watched(tid))
            continue;
        int writes = open_watchpoint(watch.address, tid, false, false);
        int accesses =
            writes < 0 ? -1 : open_watchpoint(watch.address, tid, true, watch.watched != WATCH_WRITES);
        if (accesses < 0 && errno == ESRCH && writes < 0)
            continue;
        watch.points[ADD(watch.point_count, 1) - 1] = (struct watchpoints){accesses, writes};
        if (accesses < 0)
            return false;
    }
    return true;
}

static void record_access(bool write, bool is_past)
{
    struct stack stack = stack_capture_interrupted(false);
    stack.frames[0] -= is_past;
    evidence_write(RECORD_ACCESS,
                   .as.access = {write, sites_own_gil(), .resumed = watch.watched == WATCH_OWN},
                   .stack = &stack, .with_python = true);
}

/* A watchpoint traps after its instruction. */
static bool on_trap(const siginfo_t *info, UNUSED ucontext_t *context)
{
    if (info->si_code != SIGNAL_FROM_PERF)
        return false;
    if (!self.busy && is_watched(slots_own_id()) && EXCHANGE(watch.on, false))
        record_access(close_watchpoints(), true);
    return true;
}

static void protect_page(void)
{
    libc_protect_page(watch.address, watch.watched == WATCH_WRITES ? PROT_READ : PROT_NONE);
}

static void close_page(UNUSED const struct access *access, UNUSED ucontext_t *context)
{
    if (!LOAD(watch.on) || ADD(watch.steps, 1) > PAGE_STEPS)
        return;
    ADD(probe.state->header.beats, 1);
    protect_page();
    if (!LOAD(watch.on))
        libc_protect_page(watch.address, PROT_READ | PROT_WRITE);
}

static bool on_fault(const siginfo_t *info, ucontext_t *context)
{
    if (info->si_code != SEGV_ACCERR || !watch.by_page ||
        (uintptr_t)info->si_addr / AGE_PAGE_SIZE != watch.address / AGE_PAGE_SIZE ||
        !libc_protect_page(watch.address, PROT_READ | PROT_WRITE))
        return false;
    struct access access = stepping_describe(info, context);
    if (watch.address - access.address < access.operand.width && !self.busy && is_watched(slots_own_id()) &&
        EXCHANGE(watch.on, false))
        record_access(access.write, false);
    else if (LOAD(watch.on))
        stepping_begin(&access, context, close_page);
    return true;
}

void watch_prepare(void)
{
    stepping_prepare();
    traps_add(SIGTRAP, on_trap);
    traps_add(SIGSEGV, on_fault);
}

void watch_begin(uintptr_t address, enum watched watched)
{
    watch_end();
    watch.address = address;
    watch.watched = watched;
    watch.holder = slots_own_id();
    watch.steps = 0;
    STORE(watch.on, true);
    if (!watch.by_page && open_watchpoints())
        return;
    close_watchpoints();
    watch.by_page = true;
    protect_page();
}

void watch_end(void)
{
    if (!EXCHANGE(watch.on, false))
        return;
    close_watchpoints();
    if (watch.by_page)
        libc_protect_page(watch.address, PROT_READ | PROT_WRITE);
}
