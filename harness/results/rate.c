#include "results/rate.h"

#include <math.h>

#define DOUBT 0.05

struct interval rate_interval(int64_t hits, int64_t trials)
{
    if (trials <= 0)
        return (struct interval){0, 1};
    const double z = 1.959964, count = (double)trials, share = fmin(fmax((double)hits / count, 0), 1);
    double centre = share + z * z / (2 * count), scale = 1 + z * z / count;
    double spread = z * sqrt(share * (1 - share) / count + z * z / (4 * count * count));
    return (struct interval){hits <= 0 ? 0 : (centre - spread) / scale,
                             hits >= trials ? 1 : (centre + spread) / scale};
}

double rate_ruled_out(int64_t clean_trials)
{
    return clean_trials <= 0 ? 1 : -expm1(log(DOUBT) / (double)clean_trials);
}

int64_t rate_trials_to_rule_out(double rate)
{
    return rate >= 1 ? 1 : (int64_t)fmin(ceil(log(DOUBT) / log1p(-rate)), 1e15);
}

bool rate_is_gone(int64_t hits, int64_t trials, int64_t clean_trials)
{
    return rate_ruled_out(clean_trials) < rate_interval(hits, trials).low;
}
