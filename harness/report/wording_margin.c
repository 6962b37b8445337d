#include "report/wording_margin.h"

char *wording_used(double used, bool exceeded)
{
    if (exceeded)
        return used < 1.05
                   ? g_strdup("past its limit")
                   : g_strdup_printf(
                         used < 10 || used >= 1e6 ? "%.2g times its limit" : "%.0f times its limit", used);
    if (used < 1e-4 || used >= 1)
        return g_strdup(used <= 0  ? "none of its limit"
                        : used < 1 ? "under 0.01% of its limit"
                                   : "all of its limit");
    return g_strdup_printf("%.2g%% of its limit", MIN(100 * used, 99));
}

char *wording_reading(struct nearness nearness)
{
    double value = nearness.value, limit = nearness.limit;
    if (nearness.measure == MEASURE_TOP_K && limit > 0)
        return nearness.used < 1 ? g_strdup_printf("the same top %.0f", limit)
                                 : g_strdup_printf("another top %.0f", limit);
    if (value < 0 || limit < 0)
        return g_strdup("");
    switch (nearness.measure) {
    case MEASURE_COSINE:
        return g_strdup_printf("cosine %s, where the least is %.15g", text_near_one(value).text, limit);
    case MEASURE_PSNR:
        return g_strdup_printf("PSNR %.1f dB, where the least is %.15g dB", value, limit);
    case MEASURE_SHARE:
    case MEASURE_WINDOW:
        return g_strdup_printf("%.3g%% of %s differ, where %.3g%% may", 100 * value,
                               nearness.measure == MEASURE_SHARE ? "the values" : "one window's values",
                               100 * limit);
    default:
        return g_strdup_printf("off by %.3g, where %.3g is allowed", value, limit);
    }
}

static char *margin_in_words(const struct margin *margin)
{
    g_autofree char *used = wording_used(margin->used, false);
    g_autofree char *reading = wording_reading(NEARNESS_IN(margin));
    return g_strdup_printf("\"%s\" used %s against %s%s%s%s%s", margin->output, used,
                           reference_phrases[margin->reference], margin->case_label[0] ? " at " : "",
                           margin->case_label, reading[0] ? ": " : "", reading);
}

void wording_margins(struct rows *rows, const struct result *result, size_t most)
{
    size_t drifted = 0, exceeded = 0;
    list_foreach (margin, result->margins) {
        exceeded += margin->exceeded;
        if (!margin->exceeded && margin->used > 0 && drifted++ < most)
            rows_take(rows, drifted == 1 ? "drift" : "", margin_in_words(margin));
    }
    if (drifted > most)
        rows_take(rows, "", g_strdup_printf("and %zu more in the report", drifted - most));
    if (result->margins.count && !drifted && !exceeded)
        rows_add(rows, "drift", "none in any output that was compared");
}
