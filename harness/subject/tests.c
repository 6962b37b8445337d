#include "subject/tests.h"

#include "process/scratch.h"
#include "subject/journal.h"
#include "subject/observe.h"
#include "subject/program.h"
#include "subject/pytest.h"
#include "util/files.h"

static const struct subject_traits traits = {.default_trials = 20, .takes_steps = true, .steps_tests = true};

static char *name(const struct scenario *scenario)
{
    return scenario->test ? g_strdup(scenario->test) : program_name(scenario);
}

static struct observation run_pytest(struct job *job, struct trial trial, const char *const *options)
{
    AUTO(strings) arguments = {0}, module_path = {0};
    pytest_add_plugin(&trial, options, &arguments, &module_path);
    struct observation seen = observe_process(job, &trial, WORDS_OF(arguments));
    if (!seen.forked)
        program_learn_python(job->subject, &seen);
    return seen;
}

static char *read_list(struct subject *subject, const struct observation *seen, struct strings *names)
{
    AUTO(test_journal) journal = {0};
    test_journal_read(&journal, subject->test_list);
    list_foreach (gap, journal.gaps)
        unchecked_add(&subject->knowledge.unchecked, "tests", "%s", gap);
    list_foreach (test, journal.listed)
        strings_add(names, test);
    if (seen->broken || seen->interrupted || names->count)
        return g_strdup(seen->broken);
    return g_strdup_printf("No test ran: pytest collected none. It said:\n%s", seen->evidence.output);
}

struct trial tests_as_program(const struct subject *subject)
{
    struct trial whole = trial_of_scenario(subject->scenario, &program_traits, subject->options.seed, 0);
    struct trial plain = trial_unexamined(&whole), alone = trial_on_one_thread(&plain);
    struct trial calm = trial_without_faults(&alone);
    calm.mix.test = NULL;
    calm.mix.each_test = calm.mix.plan = false;
    calm.mix.timeout = 0;
    calm.mix.test_threads = 0;
    return calm;
}

char *tests_list(struct job *job, struct strings *names)
{
    struct subject *subject = job->subject;
    struct error err;
    g_autofree char *folder = scratch_make(SCRATCH_CACHES, &err);
    if (!folder)
        return g_strdup(err.message);
    subject->test_list = path_join(folder, "tests");
    g_autofree char *option = g_strconcat("--gilroy-list=", subject->test_list, NULL);
    static const struct subject_traits with_no_input = {.has_own_threads = true};
    struct trial listing = tests_as_program(subject);
    listing.traits = &with_no_input;
    AUTO(observation) seen = run_pytest(job, listing, WORDS(option));
    return read_list(subject, &seen, names);
}

/* The exceptions that say that a test has not run. */
#define NOT_COLLECTED "NotCollected"
static const char *const skips[] = {"Skipped", "XFailed", "SkipTest", NOT_COLLECTED, NULL};

static enum standing judge_first_look(const struct observation *seen)
{
    const struct event *raised = log_first(evidence_root(&seen->evidence), RECORD_EXCEPTION);
    if (raised && raised->record.step == 0)
        return g_strv_contains(skips, event_text(raised, 0)) ? TEST_SKIPS : TEST_FAILS;
    return !seen->reached_shutdown ? TEST_FAILS : raised ? TEST_PASSES_ONCE : TEST_PASSES;
}

/* As at a queue or a socket that an earlier step has emptied. */
static bool starves(const struct sighting *sighting, const struct observation *seen)
{
    const struct finding *stall = sighting->symptom ? sighting->symptom : sighting->finding;
    list_foreach (wait, stall->cycle)
        if (wait->held_by)
            return false;
    return (finding_is(stall, KIND_DEADLOCK) || finding_is(stall, KIND_HANG)) && seen->steps &&
           !finding_blames_library(stall);
}

static bool pytest_passes(struct job *job, const struct strings *tests)
{
    struct trial whole = tests_as_program(job->subject);
    AUTO(observation) seen = pytest_observe(job, &whole, tests);
    return !seen.sightings.count && !seen.broken && !seen.interrupted;
}

/* Those of other files are left out, or each failure would cost a run of the whole suite. */
static bool passes_after_earlier_tests(struct job *job, const char *test)
{
    AUTO(strings) tests = {0};
    list_foreach (earlier, job->subject->passed_tests)
        if (strncmp(earlier, test, strcspn(test, ":") + 1) == 0)
            strings_add(&tests, earlier);
    strings_add(&tests, test);
    return tests.count > 1 && pytest_passes(job, &tests);
}

/* A step is not quite what pytest runs: its output is not captured, no plugin judges it, and no test has run
 * before it. */
static bool fails_only_as_step(struct job *job, const struct trial *trial, const struct sighting *sighting)
{
    struct knowledge *knowledge = &job->subject->knowledge;
    if (!trial->is_first_look || trial->survey || !finding_is(sighting->finding, KIND_EXCEPTION) ||
        sighting->when.type != RECORD_EXCEPTION || sighting->when.step || knowledge->pytest_fails_it)
        return false;
    knowledge->pytest_fails_it =
        !pytest_passes(job, &(struct strings){(char *[]){trial->mix.test, NULL}, 1}) &&
        !passes_after_earlier_tests(job, trial->mix.test);
    return !knowledge->pytest_fails_it;
}

/* Each names its test. One that skips itself has not gone wrong. Returns whether it is unfit to be a step. */
static bool settle_sightings(struct job *job, const struct trial *trial, struct observation *seen)
{
    struct unchecked_list *unchecked = &job->subject->knowledge.unchecked;
    bool is_unfit = false;
    for (size_t at = seen->sightings.count; at-- > 0;) {
        struct sighting *sighting = seen->sightings.items[at];
        const char *title = sighting->finding->title;
        bool is_skip = finding_is(sighting->finding, KIND_EXCEPTION) && text_starts_with_any(title, skips);
        text_set(&sighting->finding->test, trial->mix.test);
        if (starves(sighting, seen))
            unchecked_add(unchecked, "repeats", "It waits for ever when its body is run again: %s.", title);
        else if (!is_skip && fails_only_as_step(job, trial, sighting))
            unchecked_add(unchecked, "repeats", "It passes under pytest, but not as a step: %s.", title);
        else if (!is_skip)
            continue;
        is_unfit |= !is_skip;
        sighting_free(sighting);
        list_remove(&seen->sightings, at);
    }
    return is_unfit;
}

/* Those that skip themselves have been counted already. */
static struct observation observe_passed_tests(struct job *job, const struct trial *trial)
{
    /* Its fixtures may want a port or a file that those of the last test still have. */
    runner_stop(&job->runner);
    struct observation seen = pytest_observe(job, trial, &job->subject->passed_tests);
    if (seen.broken && g_str_has_suffix(seen.broken, "every one was skipped.")) {
        g_clear_pointer(&seen.broken, g_free);
        seen.untested = "No test ran: every one was skipped.";
    }
    return seen;
}

static struct observation observe(struct job *job, const struct trial *given)
{
    struct subject *subject = job->subject;
    if (!given->traits->steps_tests)
        return observe_passed_tests(job, given);
    struct trial trial = *given;
    if (subject->knowledge.most_threads)
        trial.mix.inference_threads = MIN(trial.mix.inference_threads, subject->knowledge.most_threads);
    g_autofree char *option =
        g_strconcat("--gilroy-steps=", subject->test_list ? subject->test_list : "", NULL);
    /* Trials would share the file that it captures to. */
    struct observation seen = run_pytest(job, trial, WORDS(option, "--capture=no"));
    observe_findings(&seen);
    if (seen.broken || seen.interrupted)
        return seen;
    const struct process_log *log = evidence_root(&seen.evidence);
    /* pytest itself has given up, as at an option that it does not know. */
    if (!log_first(log, RECORD_TEST) && !log_first(log, RECORD_CRASH) &&
        seen.evidence.ending == ENDED_BY_ITSELF) {
        char *why =
            g_strdup_printf("pytest ended before %s. It said:\n%s", trial.mix.test, seen.evidence.output);
        observation_free(&seen);
        seen.broken = why;
        return seen;
    }
    bool is_unfit = settle_sightings(job, &trial, &seen);
    if (judge_first_look(&seen) == TEST_SKIPS)
        seen.untested = "No test ran: every one was skipped.";
    if (seen.untested && log_first(log, RECORD_EXCEPTION) &&
        text_equals(event_text(log_first(log, RECORD_EXCEPTION), 0), NOT_COLLECTED))
        unchecked_add(&subject->knowledge.unchecked, "tests", "%s",
                      seen.untested = "No test ran: pytest did not collect one of that name.");
    if (is_unfit)
        subject->knowledge.standing = TEST_NEEDS_PYTEST;
    else if (trial.is_first_look && !trial.survey)
        subject->knowledge.standing = judge_first_look(&seen);
    return seen;
}

static void close_suite(struct subject *subject)
{
    g_autofree char *folder = subject->test_list ? path_folder(subject->test_list) : NULL;
    if (folder)
        folder_remove(folder);
    g_free(subject->test_list);
    strings_free(&subject->passed_tests);
}

const struct subject_kind tests_kind = {&traits, scenario_steps_tests, name, observe, .close = close_suite};
