/* The host back end. Each kernel runs on the scheduler thread alone, so results repeat bit for bit. */
#include "core/backend.h"

#include <stdlib.h>

#include "cpu/cpu.h"
#include "kernels/conv.h"
#include "kernels/norm.h"
#include "kernels/pointwise.h"
#include "kernels/upsample.h"

enum { ALIGNMENT = 256 }; /* what DLPack asks for */

/* The private copy tells the compiler that stores to the output leave the launch unchanged. */
#define FOR_EACH_OUTPUT(name, value)                                                                         \
    static void cpu_##name(const struct launch *launch)                                                      \
    {                                                                                                        \
        const struct launch copy = *launch, *l = &copy;                                                      \
        struct point at;                                                                                     \
        for (at.n = 0; at.n < l->out.size[AXIS_N]; at.n++)                                                   \
            for (at.y = 0; at.y < l->out.size[AXIS_H]; at.y++)                                               \
                for (at.c = 0; at.c < l->out.size[AXIS_C]; at.c++)                                           \
                    for (at.x = 0; at.x < l->out.size[AXIS_W]; at.x++)                                       \
                        *view_address(&l->out, at) = (value);                                                \
    }

#define DEFINE_MAP(name) FOR_EACH_OUTPUT(name, name##_at(l, at))

#define DEFINE_SUM(name)                                                                                     \
    static float name##_sum(const struct launch *l, struct point at)                                         \
    {                                                                                                        \
        const int *size = l->in[GRADIENT].size;                                                              \
        double sum = 0.0;                                                                                    \
        for (int n = 0; n < size[AXIS_N]; n++)                                                               \
            for (int y = 0; y < size[AXIS_H]; y++)                                                           \
                for (int x = 0; x < size[AXIS_W]; x++)                                                       \
                    sum += name##_term(l, at, n, y, x);                                                      \
        return (float)sum;                                                                                   \
    }                                                                                                        \
    FOR_EACH_OUTPUT(name, name##_sum(l, at))

MAP_KERNELS(DEFINE_MAP)
SUM_KERNELS(DEFINE_SUM)

#define ROW(name) [KERNEL_##name] = cpu_##name,
static void (*const kernels[KERNEL_COUNT])(const struct launch *) = {ROW(conv) MAP_KERNELS(ROW)
                                                                         SUM_KERNELS(ROW)};

static bool cpu_launch(const struct launch *launch, struct error *error)
{
    (void)error;
    if (launch->params.groups)
        cpu_group_stats(launch);
    kernels[launch->kernel](launch);
    return true;
}

static const char *cpu_unavailable(void)
{
    return NULL;
}

static void *cpu_allocate(size_t bytes, struct error *error)
{
    (void)error;
    void *data = NULL;
    return posix_memalign(&data, ALIGNMENT, bytes) == 0 ? data : NULL;
}

const struct backend cpu_backend = {
    .name = "cpu",
    .unavailable = cpu_unavailable,
    .allocate = cpu_allocate,
    .release = free,
    .launch = cpu_launch,
};
