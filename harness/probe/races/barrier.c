#include "probe/races/barrier.h"

#include "probe/recording/modules.h"
#include "util/clock.h"

/* A step costs tens of microseconds. A page gets this many each time that it is closed, and more where each
 * write may be to another variable. */
enum { STATIC_STEPS = 512, HEAP_STEPS = 64, STEPS_WITH_GIL = 8 };
/* And this much in all. */
enum { PAGE_STEPS = 4096, PAGE_CLOSINGS = 256 };

static write_observer *observe;
static bool raised;
static uint64_t spent_nanoseconds;

/* By `in_library`. One that is lost in a race between threads, or does not fit, only stays open. */
static struct opened {
    uintptr_t addresses[1 << 15];
    uint32_t count;
} opened[2];

static _Thread_local struct {
    unsigned char before[OPERAND_WIDEST];
    double began;
    uintptr_t sweeper, swept; /* the instruction that last used up a page's steps, and that page */
} own;

static void spend(double began)
{
    ADD(probe.state->header.beats, 1);
    if (ADD(spent_nanoseconds, (uint64_t)((clock_seconds() - began) * 1e9)) >
            MAX_SURVEY_SECONDS * UINT64_C(1000000000) &&
        EXCHANGE(raised, false))
        probe_note_limit(LIMIT_SURVEY_SECONDS);
}

static void leave_open(uintptr_t address, struct page *page)
{
    struct opened *list = &opened[page->in_library];
    if (EXCHANGE(page->open, true) || page->closings >= PAGE_CLOSINGS || page->all_steps >= PAGE_STEPS)
        return;
    uint32_t at = ADD(list->count, 1) - 1;
    if (at < COUNT_OF(list->addresses))
        list->addresses[at] = address;
}

static void close_page(uintptr_t address, const struct page *page)
{
    libc_protect_page(address, PROT_READ);
    /* Another thread may have given it out meanwhile. */
    if (!LOAD(page->old))
        libc_protect_page(address, PROT_READ | PROT_WRITE);
}

/* A loop that fills an array gets one step for each page after its first. */
static bool has_steps_left(const struct access *write, struct page *page)
{
    uintptr_t number = write->address / AGE_PAGE_SIZE;
    bool sweeps = own.sweeper == write->instruction && own.swept != number;
    unsigned allowed = page->in_library ? STATIC_STEPS : self.holds_gil ? STEPS_WITH_GIL : HEAP_STEPS;
    page->all_steps++;
    if (++page->steps < allowed && page->all_steps < PAGE_STEPS && !sweeps)
        return true;
    own.sweeper = write->instruction;
    own.swept = number;
    return false;
}

static void finish_step(const struct access *write, ucontext_t *context)
{
    struct page *page = age_page(write->address);
    self.busy++;
    observe(write, own.before, context);
    self.busy--;
    if (!LOAD(page->open) && has_steps_left(write, page))
        close_page(write->address, page);
    else
        leave_open(write->address, page);
    if (write->second_address)
        close_page(write->second_address, age_page(write->second_address));
    spend(own.began);
}

/* The interpreter's writes are many, and its own business. But they must not open a library's variables. */
static bool is_worth_a_step(const struct access *write, const struct page *page)
{
    if (!LOAD(raised) || self.busy || self.immune || !LOAD(page->old))
        return false;
    enum module_kind kind = modules_kind_at(write->instruction);
    return page->in_library || kind == MODULE_LIBRARY || kind == MODULE_SYSTEM;
}

static bool on_fault(const siginfo_t *info, ucontext_t *context)
{
    struct page *page = age_page((uintptr_t)info->si_addr);
    if (info->si_code != SEGV_ACCERR || !page || !page->ever_closed)
        return false;
    double began = clock_seconds();
    struct access write = stepping_describe(info, context);
    if (!write.write)
        return false;
    if (!libc_protect_page(write.address, PROT_READ | PROT_WRITE)) {
        probe_note_limit(LIMIT_NO_SURVEY);
        probe_exit(0);
    }
    if (stepping_extends(&write))
        return true;
    if (is_worth_a_step(&write, page)) {
        own.began = began;
        memcpy(own.before, info->si_addr,
               MIN(write.operand.width, AGE_PAGE_SIZE - write.address % AGE_PAGE_SIZE));
        stepping_begin(&write, context, finish_step);
    } else {
        leave_open(write.address, page);
        spend(began);
    }
    return true;
}

static bool close_run(uintptr_t start, size_t size)
{
    struct page *first = age_page(start);
    for (size_t i = 0; i < size / AGE_PAGE_SIZE; i++)
        first[i].ever_closed = true;
    /* Another thread may have unmapped it since the snapshot. */
    return mprotect((void *)start, size, PROT_READ) == 0 || msync((void *)start, size, MS_ASYNC) != 0;
}

bool barrier_raise(write_observer *observer)
{
    observe = observer;
    stepping_prepare();
    traps_add(SIGSEGV, on_fault);
    STORE(raised, true);
    return age_each_run(close_run);
}

void barrier_close(bool all)
{
    double began = clock_seconds();
    for (struct opened *list = &opened[!all]; list < opened + COUNT_OF(opened) && LOAD(raised); list++) {
        uint32_t count = EXCHANGE(list->count, 0);
        for (uint32_t i = 0; i < count && i < COUNT_OF(list->addresses); i++) {
            uintptr_t address = list->addresses[i];
            struct page *page = age_page(address);
            if (!page || !LOAD(page->old) || !EXCHANGE(page->open, false))
                continue;
            page->steps = 0;
            page->closings++;
            close_page(address, page);
        }
    }
    spend(began);
}

void barrier_open(uintptr_t start, size_t size)
{
    struct page *page;
    for (uintptr_t at = start - start % AGE_PAGE_SIZE; at < start + size && (page = age_page(at));
         at += AGE_PAGE_SIZE)
        if (page->ever_closed && LOAD(page->old) && libc_protect_page(at, PROT_READ | PROT_WRITE))
            leave_open(at, page);
}

void barrier_lower(void)
{
    STORE(raised, false);
}

void barrier_retire(uintptr_t address, struct page *page)
{
    if (page->ever_closed)
        libc_protect_page(address, PROT_READ | PROT_WRITE);
}
