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

char *tests_list(struct job *job, struct strings *names)
{
    static const struct subject_traits as_a_program = {.has_own_threads = true};
    struct subject *subject = job->subject;
    struct error err;
    g_autofree char *folder = scratch_make(SCRATCH_CACHES, &err);
    if (!folder)
        return g_strdup(err.message);
    subject->test_list = path_join(folder, "tests");
    struct trial whole = trial_of_scenario(subject->scenario, &as_a_program, subject->options.seed, 0);
    struct trial alone = trial_on_one_thread(&whole), calm = trial_without_faults(&alone);
    calm.mix.test = NULL;
    calm.mix.timeout = 0;
    g_autofree char *option = g_strconcat("--gilroy-list=", subject->test_list, NULL);
    AUTO(observation) seen = run_pytest(job, calm, WORDS(option));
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

/* Each names its test. One that skips itself has not gone wrong. */
static void settle_sightings(struct observation *seen, const char *test)
{
    for (size_t at = seen->sightings.count; at-- > 0;) {
        struct sighting *sighting = seen->sightings.items[at];
        text_set(&sighting->finding->test, test);
        if (finding_is(sighting->finding, KIND_EXCEPTION) &&
            text_starts_with_any(sighting->finding->title, skips)) {
            sighting_free(sighting);
            list_remove(&seen->sightings, at);
        }
    }
}

static struct observation observe(struct job *job, const struct trial *given)
{
    struct subject *subject = job->subject;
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
    settle_sightings(&seen, trial.mix.test);
    if (judge_first_look(&seen) == TEST_SKIPS)
        seen.untested = "No test ran: every one was skipped.";
    if (seen.untested && log_first(log, RECORD_EXCEPTION) &&
        text_equals(event_text(log_first(log, RECORD_EXCEPTION), 0), NOT_COLLECTED))
        unchecked_add(&subject->knowledge.unchecked, "tests", "%s",
                      seen.untested = "No test ran: pytest did not collect one of that name.");
    if (trial.is_first_look && !trial.survey)
        subject->knowledge.standing = judge_first_look(&seen);
    return seen;
}

static void close_suite(struct subject *subject)
{
    g_autofree char *folder = subject->test_list ? path_folder(subject->test_list) : NULL;
    if (folder)
        folder_remove(folder);
    g_free(subject->test_list);
}

const struct subject_kind tests_kind = {&traits, scenario_steps_tests, name, observe, .close = close_suite};
