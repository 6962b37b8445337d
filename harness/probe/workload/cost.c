#include "probe/workload/cost.h"

#include "probe/base/python.h"
#include "probe/recording/evidence.h"
#include "util/clock.h"

enum { ENOUGH_PASSES = 1000 };

static double step_seconds[ENOUGH_PASSES], pass_began;
static size_t timed;
static uint64_t peak_bytes;

/* getrusage would count what the process held before it became Python. */
static uint64_t read_peak_bytes(void)
{
    char text[8192];
    const char *line = strstr(libc_read_text("/proc/self/status", text, sizeof text), "\nVmHWM:");
    return line ? 1024 * strtoull(line + strlen("\nVmHWM:"), NULL, 10) : 0;
}

bool cost_sample(int64_t steps, int64_t pass_length)
{
    if (steps % pass_length)
        return true;
    if (steps > pass_length)
        step_seconds[timed++] = (clock_seconds() - pass_began) / (double)pass_length;
    /* After a fixed number of steps, or else the quicker of two that leak alike would seem to need more. */
    if (steps / pass_length <= probe.instructions.passes)
        peak_bytes = read_peak_bytes();
    pass_began = clock_seconds();
    return timed < ENOUGH_PASSES;
}

static int compare_seconds(const void *left, const void *right)
{
    double ours = *(const double *)left, theirs = *(const double *)right;
    return (ours > theirs) - (ours < theirs);
}

void cost_record(void)
{
    if (!timed)
        return;
    qsort(step_seconds, timed, sizeof *step_seconds, compare_seconds);
    evidence_write(RECORD_COST, .as.cost = {.step_nanoseconds = (uint64_t)(1e9 * step_seconds[timed / 2]),
                                            .peak_bytes = peak_bytes});
}
