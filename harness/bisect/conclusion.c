#include "bisect/conclusion.h"

#include <math.h>

#include "protocol/limits.h"

static const enum exit_status statuses[] = {
    [BISECT_UNDECIDED] = EXIT_UNTESTED,          [BISECT_FOUND] = EXIT_AS_EXPECTED,
    [BISECT_TURNED] = EXIT_AS_EXPECTED,          [BISECT_RANGE] = EXIT_UNTESTED,
    [BISECT_GOOD_END_FAILS] = EXIT_USAGE,        [BISECT_BAD_END_PASSES] = EXIT_FINDING,
    [BISECT_BAD_END_UNTESTABLE] = EXIT_UNTESTED,
};

/* What each part of the answer reads and writes. */
struct draft {
    const struct revisions *revisions;
    const struct account *accounts;
    const struct posterior *posterior;
    struct suspects suspects;
    double percent;
    struct bisection *answer;
    struct strings *sentences;
};

#define say(draft, ...) strings_add_once((draft)->sentences, __VA_ARGS__)

static const char *label(const struct draft *draft, size_t revision)
{
    return draft->revisions->items[revision].label;
}

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

static bool is_seen_with_bug(const struct draft *draft, const char *id)
{
    for (size_t i = 0; i < draft->revisions->graph.count; i++)
        list_foreach (other, draft->accounts[i].others)
            if (draft->accounts[i].hits && text_equals(other->id, id))
                return true;
    return false;
}

/* A finding at `revision` that no revision with the sought one has shown, or NULL. */
static struct mention *stand_in_at(const struct draft *draft, size_t revision)
{
    list_foreach (other, draft->accounts[revision].others)
        if (draft->accounts[revision].masked || !is_seen_with_bug(draft, other->id))
            return other;
    return NULL;
}

static void say_findings(const struct draft *draft, const char *lead, const struct mentions *findings)
{
    for (size_t i = 0; i < findings->count && i < MAX_BISECT_LINES; i++) {
        const struct mention *finding = findings->items[i];
        say(draft, "%s %s %s: %s.", lead, finding->kind, finding->id, finding->title);
    }
}

static void give_range(const struct draft *draft)
{
    size_t count = draft->suspects.count;
    bool fix = draft->revisions->finds_fix;
    draft->answer->outcome = BISECT_RANGE;
    say(draft, "The %s %s is one of these %zu, which no trial can tell apart (%.0f%% confidence):",
        fix ? "fixing" : "first bad", draft->revisions->noun, count, draft->percent);
    for (size_t i = 0; i < count; i++) {
        /* In a search for a fix, each suspect for the last bad release makes the next release a candidate. */
        size_t revision = fix ? draft->suspects.items[count - 1 - i] - 1 : draft->suspects.items[i];
        const struct revision *item = &draft->revisions->items[revision];
        const char *why = draft->accounts[revision].untestable;
        strings_add(&draft->answer->candidates, item->name);
        if (i < MAX_BISECT_LINES - 1 || i == count - 1)
            say(draft, "  %s%s%s%s%s%s", item->label, item->title ? " " : "", or_empty(item->title),
                why ? " (untestable: " : "", or_empty(why), why ? ")" : "");
        else if (i == MAX_BISECT_LINES - 1)
            say(draft, "  and %zu more, up to", count - MAX_BISECT_LINES);
    }
}

static void set_first_bad(const struct draft *draft, size_t revision)
{
    text_set(&draft->answer->first_bad, draft->revisions->items[revision].name);
    strings_add(&draft->answer->candidates, draft->answer->first_bad);
}

static void name_first_bad(const struct draft *draft)
{
    const struct revision *item = &draft->revisions->items[draft->suspects.items[0]];
    set_first_bad(draft, draft->suspects.items[0]);
    say(draft, "The first bad %s is %s%s%s%s (%.0f%% confidence).", draft->revisions->noun, item->label,
        item->title ? ", \"" : "", or_empty(item->title), item->title ? "\"" : "", draft->percent);
}

/* The bug may be older than it seems, under another face. */
static void mention_forerunners(const struct draft *draft)
{
    list_foreach (parent, draft->revisions->graph.parents[draft->posterior->earliest_hit]) {
        struct mention *other = stand_in_at(draft, parent);
        if (!other)
            continue;
        object_set(&draft->answer->turned_from, other);
        say(draft,
            "Just before, %s fails in another way, so one failure may merely have turned into another: "
            "%s %s: %s.",
            label(draft, parent), other->kind, other->id, other->title);
    }
}

static void tell_of_turn(const struct draft *draft, size_t next, struct mention *other)
{
    draft->answer->outcome = BISECT_TURNED;
    set_first_bad(draft, next);
    object_set(&draft->answer->turned_into, other);
    say(draft,
        "The failure is last seen in %s (%.0f%% confidence), but %s is no fix: there it turned into "
        "another, %s %s: %s.",
        label(draft, next + 1), draft->percent, label(draft, next), other->kind, other->id, other->title);
    size_t clean = next;
    while (clean != NO_REVISION && draft->accounts[clean].untestable)
        clean--;
    if (clean == NO_REVISION || stand_in_at(draft, clean)) {
        say(draft, "To find the release that fixed that, search again with --bad %s.", label(draft, next));
    } else {
        text_set(&draft->answer->fixed_in, draft->revisions->items[clean].name);
        say(draft, "The first release seen without either failure is %s.", label(draft, clean));
    }
}

static void name_fix(const struct draft *draft)
{
    size_t last_bad = draft->posterior->earliest_hit, next = last_bad - 1;
    text_set(&draft->answer->last_bad, draft->revisions->items[last_bad].name);
    struct mention *other = stand_in_at(draft, next);
    if (other) {
        tell_of_turn(draft, next, other);
    } else if (draft->suspects.count > 1) {
        give_range(draft);
    } else {
        set_first_bad(draft, next);
        text_set(&draft->answer->fixed_in, draft->answer->first_bad);
        say(draft, "Fixed in %s; the last bad release is %s (%.0f%% confidence).", label(draft, next),
            label(draft, last_bad), draft->percent);
    }
}

static void give_answer(const struct draft *draft)
{
    if (draft->revisions->finds_fix)
        name_fix(draft);
    else if (draft->suspects.count > 1)
        give_range(draft);
    else
        name_first_bad(draft);
    if (!draft->revisions->finds_fix)
        mention_forerunners(draft);
    if (draft->accounts[GOOD_END].untestable)
        say(draft, "The good end, %s, is taken on trust, since it cannot be tested: %s",
            label(draft, GOOD_END), draft->accounts[GOOD_END].untestable);
    list_foreach (batch, draft->answer->batches)
        say_findings(draft, "Counted as the same bug under another id (--exact would not):", &batch->renamed);
}

static void blame_good_end(const struct draft *draft)
{
    const struct account *account = &draft->accounts[GOOD_END];
    draft->answer->outcome = BISECT_GOOD_END_FAILS;
    say(draft, "The good end is bad: %s%s shows the finding too, in %" PRId64 " of %" PRId64 " tries.",
        draft->revisions->good_is_merge_base ? "the two ends' merge base " : "", label(draft, GOOD_END),
        account->hits, account->tries);
    say(draft,
        "Name %s --good, or check that the workload loads the code being bisected and not another copy.",
        draft->revisions->finds_fix ? "a later" : "an earlier");
}

static void blame_bad_end(const struct draft *draft)
{
    size_t end = draft->revisions->graph.count - 1;
    const struct account *account = &draft->accounts[end];
    if (draft->answer->outcome == BISECT_BAD_END_UNTESTABLE)
        say(draft, "The bad end, %s, cannot be tested: %s", label(draft, end), or_empty(account->untestable));
    else
        say(draft,
            "The bad end, %s, %s in %" PRId64 " trials, so there is nothing to follow. If the bug is rare, "
            "give the scenario more steps or threads, or the search more --trials.",
            label(draft, end), account->hits ? "fails too seldom" : "never shows the finding",
            draft->answer->trials);
    say_findings(draft, "It does show", &account->others);
}

static void leave_open(const struct draft *draft)
{
    size_t earliest = draft->posterior->earliest_hit;
    bool fix = draft->revisions->finds_fix;
    if (draft->posterior->hits)
        say(draft,
            "Undecided: the %s %s seen to fail is %s, and the chance that it is the %s bad one is %.0f%%.",
            fix ? "latest" : "earliest", draft->revisions->noun, label(draft, earliest),
            fix ? "last" : "first", floor(100 * draft->posterior->probability[earliest]));
    else
        say(draft, "Undecided: the bad end has not failed yet.");
}

/* Also forgets the last answer. */
static void fill_figures(const struct draft *draft)
{
    struct bisection *answer = draft->answer;
    struct rate rate = posterior_rate(draft->posterior, draft->posterior->earliest_hit);
    answer->rate = rate.hits / (rate.hits + rate.misses);
    answer->confidence = draft->posterior->hits ? draft->suspects.probability : 0;
    answer->direction = draft->revisions->finds_fix ? BISECT_FOR_FIX : BISECT_FOR_REGRESSION;
    text_set(&answer->first_bad, NULL);
    text_set(&answer->fixed_in, NULL);
    text_set(&answer->last_bad, NULL);
    object_set(&answer->turned_into, NULL);
    object_set(&answer->turned_from, NULL);
    strings_free(&answer->candidates);
    objects_free(&answer->tested);
    for (size_t i = 0; i < draft->revisions->graph.count; i++) {
        const struct account *account = &draft->accounts[i];
        if (account->tries || account->untestable)
            list_add(&answer->tested,
                     NEW(tested_revision, draft->revisions->items[i].name, account->untestable,
                         account->tries, account->hits, account->clean));
    }
}

enum exit_status conclusion_draw(const struct journal *journal, enum bisect_outcome ending,
                                 struct strings *sentences)
{
    struct suspects suspects = posterior_likeliest(journal->posterior);
    /* Rounded down, and never to a certainty that trials can't give. */
    double percent = fmin(floor(100 * suspects.probability), 99);
    struct draft draft = {journal->revisions, journal->accounts, journal->posterior, suspects, percent,
                          journal->bisection, sentences};
    fill_figures(&draft);
    draft.answer->outcome = ending;
    if (ending == BISECT_UNDECIDED)
        leave_open(&draft);
    else if (ending != BISECT_FOUND)
        blame_bad_end(&draft);
    else if (journal->posterior->earliest_hit == GOOD_END)
        blame_good_end(&draft);
    else
        give_answer(&draft);
    free(suspects.items);
    return statuses[draft.answer->outcome];
}
