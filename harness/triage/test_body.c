#include "triage/test_body.h"

#include "detect/draft.h"

static bool is_failed_test(const struct inquiry *inquiry)
{
    return inquiry->trial.traits->steps_tests && finding_is(inquiry->sighting->finding, KIND_EXCEPTION) &&
           inquiry->sighting->harm != HARM_SYSTEM_ERROR;
}

/* A regression scenario has no first look. */
static bool fails_as_under_pytest(const struct inquiry *inquiry)
{
    return (inquiry->trial.is_first_look || inquiry->rerunner->knowledge->standing != TEST_PASSES) &&
           !trial_is_concurrent(&inquiry->trial) && inquiry->sighting->when.step == 0;
}

bool test_body_keeps(const struct inquiry *inquiry)
{
    struct knowledge *knowledge = inquiry->rerunner->knowledge;
    if (inquiry->sighting->may_be_kept) {
        unchecked_add(&knowledge->unchecked, "leaks",
                      "It keeps objects in a container, and those may be what stays open: %s.",
                      inquiry->sighting->finding->title);
        return false;
    }
    if (!is_failed_test(inquiry) || fails_as_under_pytest(inquiry) || inquiry->needs_threads ||
        inquiry->sighting->finding->race)
        return true;
    knowledge->standing = MIN(knowledge->standing, TEST_PASSES_ONCE);
    unchecked_add(&knowledge->unchecked, "repeats", "It does not always pass when its body is run again: %s.",
                  inquiry->sighting->finding->title);
    return false;
}

static bool passes_through(const struct frames *stack, const struct race *race)
{
    list_foreach (frame, *stack)
        list_foreach (access, race->accesses)
            if (frame->function && text_equals(frame->function, access->function) &&
                text_equals(frame->module, access->module))
                return true;
    return false;
}

struct finding *test_body_find_race(const struct inquiry *inquiry, const struct findings *findings)
{
    const struct finding *sighted = inquiry->sighting->finding;
    if (!inquiry->trial.traits->steps_tests || !inquiry->needs_threads || sighted->race)
        return NULL;
    list_foreach (finding, *findings)
        if (finding->race && !finding->minor && passes_through(&sighted->stack, finding->race))
            return finding;
    return NULL;
}

/* Memory to which no way was found is most likely deep inside one of them. */
static bool is_on_own_fixture(const struct knowledge *knowledge, const struct race *race)
{
    for (char **name = knowledge->own_fixtures; race && name && *name; name++) {
        g_autofree char *path = g_strdup_printf("ctx.state[\"%s\"]", *name);
        if (race->memory != RACE_STATE || g_str_has_prefix(race->variable, path))
            return true;
    }
    return false;
}

static bool leave_unchecked(const struct inquiry *inquiry, const char *what, const char *why)
{
    struct knowledge *knowledge = inquiry->rerunner->knowledge;
    knowledge->most_threads = 1;
    unchecked_add(&knowledge->unchecked, what, "%s: %s.", why, inquiry->sighting->finding->title);
    return false;
}

bool test_body_weigh(const struct inquiry *inquiry)
{
    struct finding *finding = inquiry->sighting->finding;
    bool is_asked_for = inquiry->trial.mix.fail_on >> KIND_EXCEPTION & 1;
    bool is_our_idea = inquiry->trial.mix.plan && !is_asked_for;
    if (!is_failed_test(inquiry) || fails_as_under_pytest(inquiry) ||
        (finding->race && finding->race->memory == RACE_STATIC))
        return true;
    /* Only the library's manual says whether threads may share a cursor, a stream or a model. */
    if (is_our_idea && is_on_own_fixture(inquiry->rerunner->knowledge, finding->race))
        return leave_unchecked(inquiry, "fixtures",
                               "It fails when its threads race on what may be `self` or a fixture of its "
                               "own. If the library lets threads share that object, `--fail-on exception` "
                               "makes a finding of this");
    if (is_our_idea && !finding->race)
        return leave_unchecked(
            inquiry, "threads",
            "It fails in threads, which may be its own doing, since no race in a library was found");
    finding->minor = !is_asked_for;
    draft_note(finding,
               "The test's own threads share its fixtures and any settings that it changes, and that may be "
               "the cause. If so, mark it thread_unsafe.");
    return true;
}
