#include "bisect/conclusion.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_LISTED = 12 };

/* What each part of the answer reads and writes. */
struct draft {
    const struct journal *journal;
    const struct revision *items;
    const char *noun;
    struct suspects suspects;
    double percent;
    json_t *bisect, *sentences;
};

static void say(const struct draft *draft, const char *format, ...) PRINTF_LIKE(2);

static void say(const struct draft *draft, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *sentence = g_strdup_vprintf(format, args);
    va_end(args);
    json_append_once(draft->sentences, json_text(sentence));
    free(sentence);
}

static void set_text(const struct draft *draft, const char *key, const char *text)
{
    json_object_set_new(draft->bisect, key, json_text(text));
}

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

static bool lists_id(const json_t *findings, const char *id)
{
    for (size_t i = 0; i < json_array_size(findings); i++)
        if (strcmp(json_get_text(json_array_get(findings, i), "id"), id) == 0)
            return true;
    return false;
}

/* A finding at `revision` that no revision with the hunted bug has shown, or NULL. */
static json_t *stand_in_at(const struct journal *journal, size_t revision)
{
    const json_t *others = journal->accounts[revision].others;
    for (size_t i = 0; i < json_array_size(others); i++) {
        bool seen_with_bug = false;
        for (size_t other = 0; other < journal->revisions->graph.count; other++)
            seen_with_bug |=
                journal->accounts[other].hits && !journal->accounts[revision].masked &&
                lists_id(journal->accounts[other].others, json_get_text(json_array_get(others, i), "id"));
        if (!seen_with_bug)
            return json_array_get(others, i);
    }
    return NULL;
}

static void say_findings(const struct draft *draft, const char *lead, const json_t *findings)
{
    for (size_t i = 0; i < json_array_size(findings) && i < MOST_LISTED; i++) {
        const json_t *finding = json_array_get(findings, i);
        say(draft, "%s %s %s: %s.", lead, json_get_text(finding, "kind"), json_get_text(finding, "id"),
            json_get_text(finding, "title"));
    }
}

/* In a search for a fix, each suspect for the last bad release makes the next release a candidate. */
static size_t candidate(const struct draft *draft, size_t place)
{
    const struct suspects *suspects = &draft->suspects;
    return draft->journal->revisions->finds_fix ? suspects->items[suspects->count - 1 - place] - 1
                                                : suspects->items[place];
}

static void list_candidates(const struct draft *draft)
{
    size_t count = draft->suspects.count;
    for (size_t i = 0; i < count; i++) {
        size_t revision = candidate(draft, i);
        const struct revision *item = &draft->items[revision];
        const char *why = draft->journal->accounts[revision].untestable;
        json_array_append_new(json_list(draft->bisect, "candidates"), json_text(item->name));
        if (count > 1 && (i < MOST_LISTED - 1 || i == count - 1))
            say(draft, "  %s%s%s%s%s%s", item->label, item->title ? " " : "", or_empty(item->title),
                why ? " (untestable: " : "", or_empty(why), why ? ")" : "");
        else if (i == MOST_LISTED - 1)
            say(draft, "  and %zu more, up to", count - MOST_LISTED);
    }
}

static enum exit_status give_range(const struct draft *draft)
{
    set_text(draft, "outcome", "range");
    say(draft, "The %s %s is one of these %zu, which no trial can tell apart (%.0f%% confidence):",
        draft->journal->revisions->finds_fix ? "fixing" : "first bad", draft->noun, draft->suspects.count,
        draft->percent);
    list_candidates(draft);
    return EXIT_UNTESTED;
}

static enum exit_status name_culprit(const struct draft *draft)
{
    size_t culprit = candidate(draft, 0);
    const struct revision *item = &draft->items[culprit];
    set_text(draft, "outcome", "found");
    set_text(draft, "first_bad", item->name);
    list_candidates(draft);
    say(draft, "The first bad %s is %s%s%s%s (%.0f%% confidence).", draft->noun, item->label,
        item->title ? ", \"" : "", or_empty(item->title), item->title ? "\"" : "", draft->percent);
    return EXIT_AS_EXPECTED;
}

/* The bug may be older than it seems, under another face. */
static void mention_forerunners(const struct draft *draft)
{
    const struct parents *parents =
        &draft->journal->revisions->graph.parents[draft->journal->posterior->earliest_hit];
    for (size_t i = 0; i < parents->count; i++) {
        json_t *other = stand_in_at(draft->journal, parents->items[i]);
        if (!other)
            continue;
        json_object_set(draft->bisect, "turned_from", other);
        say(draft,
            "Just before, %s fails in another way, so one failure may merely have turned into another: "
            "%s %s: %s.",
            draft->items[parents->items[i]].label, json_get_text(other, "kind"), json_get_text(other, "id"),
            json_get_text(other, "title"));
    }
}

static enum exit_status name_fix(const struct draft *draft)
{
    const struct journal *journal = draft->journal;
    size_t last_bad = journal->posterior->earliest_hit, next = last_bad - 1, clean = next;
    set_text(draft, "last_bad", draft->items[last_bad].name);
    json_t *other = stand_in_at(journal, next);
    if (!other && draft->suspects.count > 1)
        return give_range(draft);
    set_text(draft, "outcome", other ? "turned" : "found");
    set_text(draft, "first_bad", draft->items[next].name);
    json_array_append_new(json_list(draft->bisect, "candidates"), json_text(draft->items[next].name));
    if (other) {
        json_object_set(draft->bisect, "turned_into", other);
        say(draft,
            "The failure is last seen in %s (%.0f%% confidence), but %s is no fix: there it turned into "
            "another, %s %s: %s.",
            draft->items[last_bad].label, draft->percent, draft->items[next].label,
            json_get_text(other, "kind"), json_get_text(other, "id"), json_get_text(other, "title"));
    }
    while (clean != NO_REVISION && journal->accounts[clean].untestable)
        clean--;
    if (other && (clean == NO_REVISION || stand_in_at(journal, clean))) {
        say(draft, "To find the release that fixed that, search again with --bad %s.",
            draft->items[next].label);
        return EXIT_AS_EXPECTED;
    }
    clean = other ? clean : next;
    set_text(draft, "fixed_in", draft->items[clean].name);
    if (other)
        say(draft, "The first release seen without either failure is %s.", draft->items[clean].label);
    else
        say(draft, "Fixed in %s; the last bad release is %s (%.0f%% confidence).", draft->items[clean].label,
            draft->items[last_bad].label, draft->percent);
    return EXIT_AS_EXPECTED;
}

static enum exit_status blame_good_end(const struct draft *draft)
{
    const struct revisions *revisions = draft->journal->revisions;
    const struct account *account = &draft->journal->accounts[GOOD_END];
    set_text(draft, "outcome", "good-end-fails");
    say(draft, "The good end is bad: %s%s shows the finding too, in %lld of %lld tries.",
        revisions->good_is_merge_base ? "the two ends' merge base " : "", draft->items[GOOD_END].label,
        (long long)account->hits, (long long)account->tries);
    say(draft,
        "Name %s --good, or check that the workload loads the code being bisected and not another copy.",
        revisions->finds_fix ? "a later" : "an earlier");
    return EXIT_USAGE;
}

static enum exit_status blame_bad_end(const struct draft *draft, enum search_ending ending)
{
    size_t end = draft->journal->revisions->graph.count - 1;
    const struct account *account = &draft->journal->accounts[end];
    if (ending == ENDED_BAD_UNTESTABLE) {
        set_text(draft, "outcome", "bad-end-untestable");
        say(draft, "The bad end, %s, cannot be tested: %s", draft->items[end].label,
            or_empty(account->untestable));
    } else {
        set_text(draft, "outcome", "bad-end-passes");
        say(draft,
            "The bad end, %s, %s in %lld trials, so there is nothing to follow. If the bug is rare, give the "
            "scenario more steps or threads, or the search more --trials.",
            draft->items[end].label, account->hits ? "fails too seldom" : "never shows the finding",
            (long long)draft->journal->trials);
    }
    say_findings(draft, "It does show", account->others);
    return ending == ENDED_BAD_UNTESTABLE ? EXIT_UNTESTED : EXIT_FINDING;
}

static enum exit_status leave_open(const struct draft *draft)
{
    const struct posterior *posterior = draft->journal->posterior;
    set_text(draft, "outcome", "undecided");
    if (posterior->hits)
        say(draft,
            "Undecided: the %s %s seen to fail is %s, and the chance that it is the %s bad one is %.0f%%.",
            draft->journal->revisions->finds_fix ? "latest" : "earliest", draft->noun,
            draft->items[posterior->earliest_hit].label,
            draft->journal->revisions->finds_fix ? "last" : "first",
            floor(100 * posterior->probability[posterior->earliest_hit]));
    else
        say(draft, "Undecided: the bad end has not failed yet.");
    return EXIT_UNTESTED;
}

static enum exit_status answer(const struct draft *draft)
{
    const struct journal *journal = draft->journal;
    if (journal->posterior->earliest_hit == GOOD_END)
        return blame_good_end(draft);
    enum exit_status status = journal->revisions->finds_fix ? name_fix(draft)
                              : draft->suspects.count > 1   ? give_range(draft)
                                                            : name_culprit(draft);
    if (!journal->revisions->finds_fix)
        mention_forerunners(draft);
    if (journal->accounts[GOOD_END].untestable)
        say(draft, "The good end, %s, is taken on trust, since it cannot be tested: %s",
            draft->items[GOOD_END].label, journal->accounts[GOOD_END].untestable);
    for (size_t i = 0; i < json_array_size(journal->batches); i++)
        say_findings(draft, "Counted as the same bug under another id (--exact would not):",
                     json_object_get(json_array_get(journal->batches, i), "renamed"));
    return status;
}

static json_t *list_tested(const struct journal *journal)
{
    json_t *list = json_array();
    for (size_t i = 0; i < journal->revisions->graph.count; i++) {
        const struct account *account = &journal->accounts[i];
        if (account->tries || account->untestable)
            json_array_append_new(
                list, json_pack("{s:o, s:I, s:I, s:I, s:o}", "revision",
                                json_text(journal->revisions->items[i].name), "tries",
                                (json_int_t)account->tries, "hits", (json_int_t)account->hits, "clean",
                                (json_int_t)account->clean, "untestable", json_text(account->untestable)));
    }
    return list;
}

enum exit_status conclusion_draw(const struct journal *journal, enum search_ending ending, json_t *bisect,
                                 json_t *sentences)
{
    static const char *const answers[] = {"first_bad", "fixed_in", "last_bad", "turned_into", "turned_from"};
    const struct posterior *posterior = journal->posterior;
    struct draft draft = {journal,
                          journal->revisions->items,
                          journal->revisions->kind->noun,
                          posterior_likeliest(posterior),
                          0,
                          bisect,
                          sentences};
    /* Rounded down, and never to a certainty that trials can't give. */
    draft.percent = fmin(floor(100 * draft.suspects.probability), 99);
    for (size_t i = 0; i < COUNT_OF(answers); i++)
        set_text(&draft, answers[i], NULL);
    struct rate rate = posterior_rate(posterior, posterior->earliest_hit);
    json_object_update_new(bisect,
                           json_pack("{s:f, s:I, s:I, s:f, s:s, s:[], s:o}", "confidence",
                                     posterior->hits ? draft.suspects.probability : 0, "trials",
                                     (json_int_t)journal->trials, "builds", (json_int_t)journal->builds,
                                     "rate", rate.hits / (rate.hits + rate.misses), "direction",
                                     journal->revisions->finds_fix ? "fix" : "regression", "candidates",
                                     "tested", list_tested(journal)));
    enum exit_status status = ending == ENDED_SURE    ? answer(&draft)
                              : ending == ENDED_EARLY ? leave_open(&draft)
                                                      : blame_bad_end(&draft, ending);
    free(draft.suspects.items);
    return status;
}
