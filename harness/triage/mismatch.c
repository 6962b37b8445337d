#include "triage/mismatch.h"

#include "compare/case.h"
#include "detect/draft.h"
#include "triage/stray.h"
#include "triage/unwritten.h"
#include "util/interrupt.h"

enum { ORDER_RUNS = 40 };

struct case_order {
    uint16_t cases[MAX_ORDER_LENGTH];
    size_t count;
};

static bool shows(struct inquiry *inquiry, const struct case_order *order)
{
    struct trial trial = trial_of_cases(&inquiry->trial, order->cases, order->count);
    return inquiry_recurs(inquiry, &trial, 1, true);
}

/* The cases that the wrong step's thread had been through, that one last. */
static struct case_order order_so_far(const struct inquiry *inquiry)
{
    const struct trial *trial = &inquiry->trial;
    int64_t step = inquiry->sighting->when.step;
    struct case_order order = {.count = step >= 0 && step < MAX_ORDER_LENGTH ? (size_t)step + 1 : 0};
    for (size_t i = 0; i < order.count; i++)
        order.cases[i] = trial->order_length
                             ? trial->order[i % trial->order_length]
                             : (uint16_t)(i % knowledge_case_count(inquiry->rerunner->knowledge));
    return order;
}

/* Leaves out runs of steps, from long ones to single ones, for as long as the output stays wrong. */
static void cut_down(struct inquiry *inquiry, struct case_order *order, int runs)
{
    for (size_t span = order->count / 2; span > 0 && order->count > 2; span /= 2) {
        for (size_t at = 0; at + span < order->count && runs-- > 0;) {
            struct case_order shorter = *order;
            shorter.count -= span;
            memmove(shorter.cases + at, shorter.cases + at + span,
                    (shorter.count - at) * sizeof *shorter.cases);
            if (shows(inquiry, &shorter))
                *order = shorter;
            else
                at += span;
        }
    }
}

static bool find_shortest_order(struct inquiry *inquiry, struct case_order *order)
{
    const struct pace *pace = &inquiry->rerunner->knowledge->pace;
    size_t case_count = knowledge_case_count(inquiry->rerunner->knowledge);
    uint16_t wrong = (uint16_t)inquiry->sighting->wrong->case_number;
    int runs = pace_tries(pace, ORDER_RUNS);
    struct case_order whole = order_so_far(inquiry), pair = {{wrong, wrong}, 2};
    /* The trial itself is proof of a pair, where no other could be simpler or each would compile again. */
    if ((runs <= 2 || case_count == 1) && whole.count == 2 && trial_starts_pristine(&inquiry->trial)) {
        *order = whole;
        inquiry->trial = trial_of_cases(&inquiry->trial, whole.cases, whole.count);
        return true;
    }
    bool tried[MAX_CASES] = {0};
    tried[wrong] = true;
    bool found = (runs > 2 || case_count == 1) && shows(inquiry, &pair);
    for (size_t i = 0; !found && i < case_count + whole.count && runs > 0; i++) {
        /* Those that came before it first, then any other: a cache on disk may remember an earlier trial. */
        pair.cases[0] = i < whole.count ? whole.cases[i] : (uint16_t)(i - whole.count);
        if (!tried[pair.cases[0]]) {
            tried[pair.cases[0]] = true;
            found = shows(inquiry, &pair);
            runs--;
        }
    }
    *order = found ? pair : whole;
    if (found || whole.count <= 2 || !shows(inquiry, &whole))
        return found;
    cut_down(inquiry, order, pace_tries(pace, ORDER_RUNS));
    return true;
}

static void describe_order(struct inquiry *inquiry, const struct case_order *order)
{
    struct finding *finding = inquiry->sighting->finding;
    bool one_case = true;
    for (size_t i = 0; i < order->count; i++)
        one_case &= order->cases[i] == order->cases[0];
    for (size_t i = 0; !one_case && i < order->count; i++)
        list_add(&finding->mismatch->order,
                 case_label(knowledge_case(inquiry->rerunner->knowledge, order->cases[i])));
    if (one_case)
        draft_note(finding,
                   "The first step is right and step %zu of the same case is wrong, on one thread: a step "
                   "leaves something behind.",
                   order->count);
    else
        draft_note(finding, "This case is right in a process of its own, so something that an earlier case "
                            "left behind has gone stale.");
}

/* Whether a fresh process gives the same wrong values, so that neither threads nor order is to blame. */
static bool is_wrong_by_itself(struct inquiry *inquiry)
{
    struct case_order alone = {{(uint16_t)inquiry->sighting->wrong->case_number}, 1};
    bool was_alone = trial_starts_pristine(&inquiry->trial) && inquiry->sighting->when.step == 0;
    if (inquiry->sighting->wrong->reference == REFERENCE_FRESH)
        return false;
    if (was_alone)
        inquiry->trial = trial_of_cases(&inquiry->trial, alone.cases, 1);
    return was_alone || shows(inquiry, &alone);
}

void mismatch_find_cause(struct inquiry *inquiry)
{
    const struct wrong_output *wrong = inquiry->sighting->wrong;
    struct case_order order;
    if ((!wrong->actual.tensors.count && !wrong->actual.operators.count) || unwritten_explain(inquiry))
        return;
    if (is_wrong_by_itself(inquiry)) {
        bool golden = inquiry->sighting->wrong->reference == REFERENCE_GOLDEN;
        draft_note(inquiry->sighting->finding,
                   "It is wrong in a fresh single-threaded process too, so neither threads nor an earlier "
                   "case is the cause.%s",
                   golden ? " If the new output is right, keep it with `gilroy golden approve` or `gilroy "
                            "golden update`."
                          : "");
        return;
    }
    struct trial alone = inquiry_alone_for_longer(inquiry);
    if (trial_is_concurrent(&inquiry->trial) && !inquiry_recurs(inquiry, &alone, 1, true)) {
        int threads = inquiry->trial.mix.inference_threads;
        if (inquiry->broke || interrupt_received())
            return;
        inquiry->needs_threads = threads > 1;
        if (threads > 1)
            draft_note(inquiry->sighting->finding,
                       "One thread is right and %d threads are wrong, so this is a race.", threads);
        else
            draft_note(inquiry->sighting->finding,
                       "It is right with no churn beside it, so it depends on what the allocator hands out.");
    } else if (find_shortest_order(inquiry, &order)) {
        describe_order(inquiry, &order);
        stray_explain(inquiry);
    } else if (inquiry->trial.mix.memory_checks) {
        draft_note(inquiry->sighting->finding, "It shows with memory checks, which fill new blocks with a "
                                               "pattern: look for a read of memory that was never written.");
    }
}
