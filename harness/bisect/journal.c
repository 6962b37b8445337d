#include "bisect/journal.h"

#include <math.h>
#include <stdlib.h>

/* So many tries that all end in another failure make a revision untestable; fewer if each waits out a time
 * limit. */
enum { MASKING_TRIES = 20, SLOW_MASKING_TRIES = 4, SLOW_MASKING_SECONDS = 60, RECENT_BUILDS = 4 };
static const double SHORTEST_TRIAL = 1e-4, START_SHARE = 0.9;

/* A stored count is not trusted. */
static int64_t count_in(const json_t *batch, const char *key)
{
    int64_t count = json_get_integer(batch, key);
    return count < 0 ? 0 : count > INT32_MAX ? INT32_MAX : count;
}

static void give_up_on(struct journal *journal, size_t revision, const char *reason)
{
    journal->accounts[revision].untestable = reason;
    posterior_mark_untestable(journal->posterior, revision);
}

static bool is_masked(const struct account *account)
{
    bool slow = account->tries >= SLOW_MASKING_TRIES && account->seconds >= SLOW_MASKING_SECONDS;
    return account->hits + account->clean == 0 && (account->tries >= MASKING_TRIES || slow);
}

static void take_in(struct journal *journal, const json_t *batch)
{
    journal->trials += count_in(batch, "trials");
    journal->builds += json_is_number(json_object_get(batch, "build_seconds"));
    size_t revision = revisions_find(journal->revisions, json_get_text(batch, "revision"));
    if (revision == NO_REVISION)
        return;
    struct account *account = &journal->accounts[revision];
    int64_t tries = count_in(batch, "tries"), hits = count_in(batch, "hits"),
            clean = count_in(batch, "clean");
    account->tries += tries;
    account->hits += hits;
    account->clean += clean;
    account->seconds += json_get_number(batch, "seconds");
    const json_t *others = json_object_get(batch, "others");
    for (size_t i = 0; i < json_array_size(others); i++) {
        account->others = account->others ? account->others : json_array();
        json_append_once(account->others, json_incref(json_array_get(others, i)));
    }
    /* Another failure takes clean tries out of the count, but not the hits that came before it. Hits are
     * thinned alike, or the bug would seem more common than it is, and clean tries would be trusted too soon.
     */
    if (hits && tries > hits + clean)
        hits = 1 + (hits - 1) * clean / (tries - hits);
    if (journal->posterior->suspect[revision])
        posterior_record(journal->posterior, revision, hits, clean);
    account->masked = is_masked(account);
    if (json_get_text(batch, "untestable")[0])
        give_up_on(journal, revision, json_get_text(batch, "untestable"));
    else if (account->masked)
        give_up_on(journal, revision, "every trial ends in another failure");
}

struct journal *journal_open(const struct revisions *revisions, json_t *batches)
{
    struct journal *journal = xcalloc(1, sizeof *journal);
    *journal = (struct journal){.revisions = revisions,
                                .batches = batches,
                                .posterior = posterior_new(&revisions->graph),
                                .accounts = xcalloc(revisions->graph.count, sizeof(struct account))};
    for (size_t i = 0; i < json_array_size(batches); i++)
        take_in(journal, json_array_get(batches, i));
    return journal;
}

void journal_add(struct journal *journal, json_t *batch)
{
    json_array_append_new(journal->batches, batch);
    take_in(journal, batch);
}

void journal_free(struct journal *journal)
{
    for (size_t i = 0; i < journal->revisions->graph.count; i++)
        json_decref(journal->accounts[i].others);
    free(journal->accounts);
    posterior_free(journal->posterior);
    free(journal);
}

/* The quickest batch is taken to be nearly all start-up. Builds get quicker as the commits get closer. */
struct costs journal_costs(const struct journal *journal)
{
    double building = 0, builds = 0, running = 0, runs = 0, tries = 0, quickest = INFINITY;
    for (size_t i = json_array_size(journal->batches); i-- > 0;) {
        const json_t *batch = json_array_get(journal->batches, i);
        if (builds < RECENT_BUILDS && json_object_get(batch, "build_seconds")) {
            building += fmax(json_get_number(batch, "build_seconds"), 0);
            builds++;
        }
        if (count_in(batch, "tries")) {
            double seconds = fmax(json_get_number(batch, "seconds"), 0);
            running += seconds;
            runs++;
            tries += (double)count_in(batch, "tries");
            quickest = fmin(quickest, seconds);
        }
    }
    double start = runs > 0 ? START_SHARE * quickest : 0;
    return (struct costs){.build = building / fmax(builds, 1),
                          .start = start,
                          .trial = fmax((running - runs * start) / fmax(tries, 1), SHORTEST_TRIAL),
                          .ready = journal->revisions->ready};
}
