#include "bisect/journal.h"

#include <math.h>

/* So many tries that all end in another failure make a revision untestable; fewer if each waits out a time
 * limit. */
enum { MASKING_TRIES = 20, SLOW_MASKING_TRIES = 4, SLOW_MASKING_SECONDS = 60, RECENT_BUILDS = 4 };
/* To repeat a hold would teach nothing, so it counts as this many tries. */
enum { TRIES_PER_HOLD = 32 };
static const double SHORTEST_TRIAL = 1e-4, START_SHARE = 0.9;

/* A stored count is not trusted. */
static int64_t bounded(int64_t count)
{
    return CLAMP(count, 0, INT32_MAX);
}

static void add_once(struct mentions *list, struct mention *mention)
{
    list_foreach (listed, *list)
        if (text_equals(listed->id, mention->id) && text_equals(listed->title, mention->title))
            return;
    list_add(list, mention);
}

static bool is_masked(const struct account *account)
{
    bool slow = account->tries >= SLOW_MASKING_TRIES && account->seconds >= SLOW_MASKING_SECONDS;
    return account->hits + account->clean == 0 && (account->tries >= MASKING_TRIES || slow);
}

static void take_in(struct journal *journal, const struct batch *batch)
{
    journal->bisection->trials += bounded(batch->trials);
    journal->bisection->builds += batch->build_seconds >= 0;
    size_t revision = revisions_find(journal->revisions, batch->revision);
    if (revision == NO_REVISION)
        return;
    struct account *account = &journal->accounts[revision];
    int64_t tries = bounded(batch->tries), hits = bounded(batch->hits), clean = bounded(batch->clean);
    account->tries += tries;
    account->hits += hits;
    account->clean += clean;
    account->seconds += fmax(batch->seconds, 0);
    list_foreach (other, batch->others)
        add_once(&account->others, other);
    /* Another failure takes clean tries out of the count, but not the hits that came before it. Hits are
     * thinned alike, or the bug would seem more common than it is, and clean tries would be trusted too soon.
     */
    if (hits && tries > hits + clean)
        hits = 1 + (hits - 1) * clean / (tries - hits);
    int64_t weight = batch->held ? TRIES_PER_HOLD : 1;
    if (journal->posterior->suspect[revision])
        posterior_record(journal->posterior, revision, weight * hits, weight * clean);
    account->masked = is_masked(account);
    if (batch->untestable && batch->untestable[0])
        account->untestable = batch->untestable;
    else if (account->masked)
        account->untestable = "every trial ends in another failure";
    if (account->untestable)
        posterior_mark_untestable(journal->posterior, revision);
}

struct journal journal_open(const struct revisions *revisions, struct bisection *bisection)
{
    struct journal journal = {revisions, bisection, posterior_new(&revisions->graph),
                              g_new0(struct account, revisions->graph.count)};
    bisection->trials = bisection->builds = 0;
    list_foreach (batch, bisection->batches)
        take_in(&journal, batch);
    return journal;
}

void journal_add(struct journal *journal, struct batch *batch)
{
    take_in(journal, list_add(&journal->bisection->batches, batch));
}

void journal_free(struct journal *journal)
{
    for (size_t i = 0; i < journal->revisions->graph.count; i++)
        free(journal->accounts[i].others.items);
    free(journal->accounts);
    posterior_free(journal->posterior);
}

/* The quickest batch is taken to be nearly all start-up. Builds get quicker as the commits get closer. */
struct costs journal_costs(const struct journal *journal)
{
    double building = 0, builds = 0, running = 0, runs = 0, tries = 0, quickest = INFINITY;
    for (size_t i = journal->bisection->batches.count; i-- > 0;) {
        const struct batch *batch = journal->bisection->batches.items[i];
        if (builds < RECENT_BUILDS && batch->build_seconds >= 0) {
            building += batch->build_seconds;
            builds++;
        }
        if (batch->tries > 0) {
            running += fmax(batch->seconds, 0);
            runs++;
            tries += (double)bounded(batch->tries);
            quickest = fmin(quickest, fmax(batch->seconds, 0));
        }
    }
    double start = runs > 0 ? START_SHARE * quickest : 0;
    return (struct costs){.build = building / fmax(builds, 1),
                          .start = start,
                          .trial = fmax((running - runs * start) / fmax(tries, 1), SHORTEST_TRIAL),
                          .ready = journal->revisions->ready};
}
