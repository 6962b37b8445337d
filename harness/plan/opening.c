#include "plan/opening.h"

/* A shorter budget is better spent on whole trials. */
#define LEAST_BUDGET 5.0
/* With slower steps, a brief trial is as long as a whole one. */
#define SLOWEST_STEP 0.1

/* A part has one brief trial, or else its first turns until they have taken so long. Holds come before plain
 * threads, which may hang on a race that a hold names at once. */
static const struct {
    const char *part;
    double brief_seconds, turns_seconds;
} places[] = {
    {"calm", 0.01, 0},  {"races", 0, 0.25},      {"locks", 0.5, 0},      {"fills", 0, 0.25},
    {"races", 0, 1},    {"threads", 0.05, 0},    {"schedules", 0.02, 0}, {"churn", 0.02, 0},
    {"leaks", 0, 0.25}, {"oom-malloc", 0, 0.25},
};

struct opening opening_for(const struct pace *pace)
{
    return (struct opening){.is_on = pace->duration >= LEAST_BUDGET};
}

const struct part *opening_part(const struct opening *opening, size_t place)
{
    for (size_t i = 0; opening->is_on && place < COUNT_OF(places) && i < part_count; i++)
        if (text_equals(parts[i].name, places[place].part))
            return &parts[i];
    return NULL;
}

static bool owes_brief(const struct opening *opening, size_t place, const struct pace *pace)
{
    return places[place].brief_seconds > 0 && !(opening->had_brief >> place & 1) &&
           pace->step_seconds <= SLOWEST_STEP;
}

bool opening_wants(const struct opening *opening, size_t place, double seconds, const struct pace *pace)
{
    return owes_brief(opening, place, pace) || seconds < places[place].turns_seconds;
}

bool opening_shorten(struct opening *opening, const struct part *part, const struct pace *pace,
                     struct trial *trial)
{
    size_t place = 0;
    while (opening_part(opening, place) && opening_part(opening, place) != part)
        place++;
    if (!opening_part(opening, place))
        return false;
    bool is_due = owes_brief(opening, place, pace);
    opening->had_brief |= 1U << place;
    if (is_due) {
        trial->finalize = trial->measure_memory = false;
        trial->seconds = places[place].brief_seconds;
    }
    return is_due;
}
