#include "subject/pytest.h"

#include "detect/exception.h"
#include "process/scratch.h"
#include "scenario/launcher.h"
#include "subject/journal.h"
#include "subject/program.h"
#include "util/clock.h"
#include "util/files.h"

enum { PYTEST_NO_TESTS = 5 };

static bool claims(const struct scenario *scenario)
{
    return launcher_count_pytest(scenario) > 0;
}

void pytest_add_plugin(struct trial *trial, const char *const *options, struct strings *arguments,
                       struct strings *module_path)
{
    const char *const *words = WORDS_OF(trial->mix.program);
    size_t count = launcher_count_pytest(&trial->mix);
    for (size_t i = 0; i < count; i++)
        strings_add(arguments, words[i]);
    strings_add_all(arguments, WORDS("-p", "gilroy.pytest_plugin"));
    strings_add_all(arguments, options);
    strings_add_all(arguments, words + count);
    strings_add_all(module_path, WORDS_OF(trial->mix.path));
    list_add(module_path, path_of_part("python"));
    trial->mix.program = *arguments;
    trial->mix.path = *module_path;
}

static void add_failure(struct observation *seen, const struct test_event *failure)
{
    AUTO(trace) trace = {.test = g_strdup(failure->test)};
    trace.python =
        list_add(&trace.python_frames, NEW(python_frame, failure->file, failure->line, failure->function));
    const char *type = failure->exception, *message = failure->message;
    if (g_str_has_prefix(message, type) && g_str_has_prefix(message + strlen(type), ": "))
        message += strlen(type) + 2;
    struct sighting raised = exception_sighting(type, message, &trace, failure->text);
    raised.when.time = clock_seconds();
    sightings_add(&seen->sightings, raised);
}

/* Adds what one process showed to the whole. Returns whether it ended before its time. */
static bool add_attempt(struct observation *seen, struct observation *attempt,
                        const struct test_journal *journal)
{
    bool cut_short = false;
    list_foreach (sighting, attempt->sightings) {
        /* Failed tests are findings of their own, so the exit status would only repeat them. No tests is no
         * bug. */
        if (finding_is(sighting->finding, KIND_EXCEPTION) && journal->finished &&
            (journal->failures.count || journal->status == PYTEST_NO_TESTS))
            continue;
        cut_short = !journal->finished;
        if (!sighting->finding->test)
            text_set(&sighting->finding->test, journal->running);
        sightings_add(&seen->sightings, *sighting);
        *sighting = (struct sighting){0};
    }
    seen->broken = g_steal_pointer(&attempt->broken);
    seen->interrupted = attempt->interrupted;
    seen->sightings.after_fault = MAX(seen->sightings.after_fault, attempt->sightings.after_fault);
    seen->seconds += attempt->seconds;
    if (seen->steps_began <= 0)
        seen->steps_began = attempt->steps_began;
    return cut_short || journal->running;
}

/* NULL where a test ran, or where a finding says what kept them all from it. */
static char *why_no_test_ran(const struct test_journal *journal, const struct observation *seen)
{
    bool ended_well = journal->finished && (!journal->status || journal->status == PYTEST_NO_TESTS);
    if (journal->ran || (seen->sightings.count && (!ended_well || journal->started > journal->skipped)))
        return NULL;
    if (journal->started > journal->skipped || !ended_well)
        return g_strdup("No test ran: pytest ended before it had finished one.");
    return g_strdup(journal->skipped
                        ? "No test ran: every one was skipped."
                        : "No test ran: pytest collected none, or was told to run none of them.");
}

/* The scenario's findings are printed only after the tests that are left, which may take long. */
static void announce(const struct finding *finding)
{
    g_autofree char *line = g_strdup_printf("%s in %s: %s", finding->kind->name,
                                            finding->test ? finding->test : "pytest", finding->title);
    fprintf(stderr, "gilroy: %s\n", text_one_line(line));
}

static struct observation run_until_done(struct job *job, const struct trial *trial, const char *journal_path)
{
    struct unchecked_list *unchecked = &job->subject->knowledge.unchecked;
    struct observation seen = {0};
    AUTO(test_journal) journal = {0};
    for (bool again = true; again;) {
        AUTO(observation) attempt = program_observe(job, trial);
        size_t started_before = journal.started, announced = seen.sightings.count;
        test_journal_read(&journal, journal_path);
        if (journal.running && !attempt.sightings.count && !attempt.interrupted && !trial_has_faults(trial))
            unchecked_add(unchecked, "tests", "%s ended the process before it was done.", journal.running);
        again = add_attempt(&seen, &attempt, &journal) && journal.started > started_before && !seen.broken &&
                !seen.interrupted && !job->subject->options.fail_fast;
        while (again && trial->echo && announced < seen.sightings.count)
            announce(seen.sightings.items[announced++]->finding);
    }
    seen.steps = journal.started;
    /* Under injected failures, a test that raises has done the right thing. */
    if (trial_has_faults(trial)) {
        if (!journal.ran && journal.started == journal.skipped)
            seen.untested = "No test ran: all were left out, or an injected failure ended pytest first.";
        return seen;
    }
    list_foreach (failure, journal.failures)
        add_failure(&seen, failure);
    if (seen.interrupted || seen.broken)
        return seen;
    list_foreach (gap, journal.gaps)
        unchecked_add(unchecked, "tests", "%s", gap);
    seen.broken = why_no_test_ran(&journal, &seen);
    return seen;
}

static bool write_selection(const char *path, const struct strings *names, struct error *err)
{
    g_autofree char *lines = g_strjoinv("\n", names->items);
    return file_write(path, lines, strlen(lines), err);
}

struct observation pytest_observe(struct job *job, const struct trial *trial, const struct strings *only)
{
    if (trial->survey)
        return program_observe(job, trial);
    struct error err;
    g_autofree char *folder = scratch_make(SCRATCH_CACHES, &err);
    g_autofree char *selection = folder ? path_join(folder, "only") : NULL;
    if (!folder || (only && !write_selection(selection, only, &err)))
        return (struct observation){.broken = g_strdup(err.message)};
    g_autofree char *journal = path_join(folder, "journal");
    AUTO(strings) options = {0}, arguments = {0}, module_path = {0};
    strings_add_once(&options, "--gilroy-journal=%s", journal);
    if (only)
        strings_add_once(&options, "--gilroy-only=%s", selection);
    if (trial->mix.test_threads)
        strings_add_once(&options, "--gilroy-threads=%d", trial->mix.test_threads);
    struct trial with_plugin = *trial;
    pytest_add_plugin(&with_plugin, WORDS_OF(options), &arguments, &module_path);
    struct observation seen = run_until_done(job, &with_plugin, journal);
    folder_remove(folder);
    return seen;
}

static struct observation observe(struct job *job, const struct trial *trial)
{
    return pytest_observe(job, trial, NULL);
}

const struct subject_kind pytest_kind = {&program_traits, claims, program_name, .observe = observe};
