#include "probe/features/blind.h"

#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <sys/utsname.h>

#include "probe/base/cpu.h"
#include "probe/recording/slots.h"
#include "util/seeds.h"

enum { SHORTEST_PERIOD_NS = 30000, PERIOD_SPREAD_NS = 40000 };
#define LONGEST_SLEEP 600e-6
/* What is set up on first use races at the start, so a thread sleeps often at first. Later it sleeps about as
 * long as it runs. */
#define SLEEPS_TO_HALVE_CHANCE 64.0
#define LEAST_CHANCE 0.15
/* A POSIX timer waits for the kernel's tick, so each of its signals must count. */
#define LONGEST_TICK_SLEEP 4e-3

static bool on;
/* By slot: the page that keeps a perf event open, a POSIX timer's id times two plus one, or 0. */
static uintptr_t timers[MAX_SLOTS];

static void on_tick(UNUSED int signal_number, siginfo_t *info, UNUSED void *context)
{
    static _Thread_local uint64_t ticks, sleeps;
    if (self.holds_gil || self.busy || self.in_handler)
        return;
    /* The thread's own generator may have been interrupted. */
    uint64_t random = hash_mix(self.random, ++ticks);
    bool is_rare = info->si_code == SI_TIMER;
    double chance = MAX(1 / (1 + (double)sleeps / SLEEPS_TO_HALVE_CHANCE), LEAST_CHANCE);
    if (!is_rare && random_share(&random) >= chance)
        return;
    sleeps++;
    /* Not nanosleep, in which the thread could be cancelled. */
    double longest = is_rare ? LONGEST_TICK_SLEEP : LONGEST_SLEEP;
    futex_wait(&(uint32_t){0}, 0, longest * (0.01 + random_share(&random)));
}

static uintptr_t start_perf_event(void)
{
    struct perf_event_attr attributes = {
        .size = sizeof attributes,
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_CPU_CLOCK,
        .sample_period = SHORTEST_PERIOD_NS + hash_mix(self.random, 0) % PERIOD_SPREAD_NS,
        .exclude_kernel = 1,
        .exclude_hv = 1,
    };
    int fd = (int)syscall(SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (fd < 0)
        return 0;
    /* The mapping holds the event, so that the program finds no descriptor of ours. */
    bool aimed = fcntl(fd, F_SETOWN_EX, &(struct f_owner_ex){F_OWNER_TID, slots_own_id()}) == 0 &&
                 fcntl(fd, F_SETSIG, BLIND_SIGNAL) == 0 && fcntl(fd, F_SETFL, O_ASYNC) == 0;
    void *page = aimed ? libc()->mmap(NULL, (size_t)getpagesize(), PROT_READ, MAP_SHARED, fd, 0) : MAP_FAILED;
    syscall(SYS_close, fd);
    return page == MAP_FAILED ? 0 : (uintptr_t)page;
}

/* An older kernel sends the signal from its tick, which may fall inside a system call. */
static bool posix_timers_wait_for_user_code(void)
{
    struct utsname system;
    return uname(&system) == 0 && strverscmp(system.release, CPU_DEFERRED_TIMERS_LINUX) >= 0;
}

/* By system calls, since an older glibc has these in another library. */
static uintptr_t start_posix_timer(void)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = BLIND_SIGNAL};
    event._sigev_un._tid = slots_own_id();
    struct itimerspec every = {{0, SHORTEST_PERIOD_NS}, {0, SHORTEST_PERIOD_NS}};
    int id;
    if (!posix_timers_wait_for_user_code() ||
        syscall(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &id) != 0)
        return 0;
    syscall(SYS_timer_settime, id, 0, &every, NULL);
    return (uintptr_t)id * 2 + 1;
}

static void stop_timer(size_t slot)
{
    uintptr_t timer = EXCHANGE(timers[slot], 0);
    if (timer % 2)
        syscall(SYS_timer_delete, (int)(timer / 2));
    else if (timer)
        libc()->munmap((void *)timer, (size_t)getpagesize());
}

bool blind_is_on(void)
{
    return LOAD(on) && getpid() == probe.pid;
}

void blind_start_own(void)
{
    if (!blind_is_on() || !self.slot)
        return;
    size_t slot = (size_t)(self.slot - probe.state->slots);
    sigset_t blocked;
    libc()->pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    if (LOAD(timers[slot]) || sigismember(&blocked, BLIND_SIGNAL))
        return;
    int saved = errno;
    uintptr_t timer = start_perf_event();
    if (!timer)
        timer = start_posix_timer();
    if (!timer)
        probe_note_limit(LIMIT_BLIND_REFUSED);
    EXCHANGE(timers[slot], timer);
    if (!LOAD(on))
        stop_timer(slot);
    errno = saved;
}

void blind_stop_own(void)
{
    if (blind_is_on() && self.slot)
        stop_timer((size_t)(self.slot - probe.state->slots));
}

void blind_begin(void)
{
    if (probe.instructions.schedule != SCHEDULE_BLIND)
        return;
    struct sigaction theirs,
        ours = {.sa_sigaction = on_tick, .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART};
    /* So that a request for the thread's stack finds it where it was stopped. */
    sigfillset(&ours.sa_mask);
    if (libc()->sigaction(BLIND_SIGNAL, NULL, &theirs) != 0 || theirs.sa_handler != SIG_DFL) {
        probe_note_limit(LIMIT_BLIND_REFUSED);
        return;
    }
    libc()->sigaction(BLIND_SIGNAL, &ours, NULL);
    STORE(on, true);
    blind_start_own();
}

void blind_end(void)
{
    if (!EXCHANGE(on, false))
        return;
    for (size_t slot = 0; slot < MAX_SLOTS; slot++)
        stop_timer(slot);
    libc()->sigaction(BLIND_SIGNAL, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
}

void blind_after_fork(void)
{
    /* A child inherits neither kind of timer. */
    if (on)
        memset(timers, 0, sizeof timers);
    blind_end();
}
