#include "subject/pytest.h"

#include <stdlib.h>
#include <string.h>

#include "process/scratch.h"
#include "util/clock.h"
#include "util/files.h"

enum { MAX_FAILURES = 200, PYTEST_TESTS_FAILED = 1 };
#define MAX_JOURNAL_BYTES ((size_t)256 << 20)

/* What the plugin has written so far. */
struct journal {
    size_t started;
    char *running; /* the test that has started and not ended, or NULL */
    bool finished;
    json_t *failures;
};

bool pytest_is_program(const struct scenario *scenario)
{
    return scenario->program.count > 1 && strcmp(scenario->program.items[0], "-m") == 0 &&
           strcmp(scenario->program.items[1], "pytest") == 0;
}

static struct journal read_journal(const char *path)
{
    struct journal journal = {.failures = json_array()};
    struct error ignored;
    char *text = file_read(path, MAX_JOURNAL_BYTES, NULL, &ignored), *rest = text;
    for (char *line; (line = strsep(&rest, "\n"));) {
        json_t *entry = json_loads(line, 0, NULL);
        const char *event = json_get_text(entry, "event");
        if (*event) {
            free(journal.running);
            journal.running = strcmp(event, "start") == 0 ? g_strdup(json_get_text(entry, "test")) : NULL;
            journal.started += journal.running != NULL;
            journal.finished = strcmp(event, "finished") == 0;
        }
        if (strcmp(json_get_text(entry, "outcome"), "failed") == 0 &&
            json_array_size(journal.failures) < MAX_FAILURES)
            json_array_append(journal.failures, entry);
        json_decref(entry);
    }
    free(text);
    return journal;
}

static void journal_free(struct journal *journal)
{
    free(journal->running);
    json_decref(journal->failures);
}

static void add_failure(struct observation *seen, const json_t *failure)
{
    json_t *frame = json_pack("{sssIss}", "file", json_get_text(failure, "file"), "line",
                              (json_int_t)json_get_integer(failure, "line"), "function",
                              json_get_text(failure, "function"));
    struct trace trace = {.frames = json_array(),
                          .python_frames = json_pack("[o]", frame),
                          .python = frame,
                          .test = g_strdup(json_get_text(failure, "test"))};
    const char *type = json_get_text(failure, "exception"), *message = json_get_text(failure, "message");
    if (g_str_has_prefix(message, type) && g_str_has_prefix(message + strlen(type), ": "))
        message += strlen(type) + 2;
    sightings_add(&seen->sightings, diagnose_exception(type, message, &trace, json_get_text(failure, "text")),
                  &(struct record){.time = clock_seconds()}, "exception");
    trace_free(&trace);
}

/* Returns whether this part ended the process before its time. */
static bool merge_part(struct observation *seen, struct observation *part, const struct journal *journal)
{
    bool cut_short = false;
    for (size_t i = 0; i < part->sightings.count; i++) {
        struct sighting *sighting = &part->sightings.items[i];
        /* Failed tests are findings of their own, so the exit status would only repeat them. */
        if (draft_is(sighting->finding, "exception") && journal->finished &&
            json_array_size(journal->failures))
            continue;
        cut_short = !journal->finished;
        if (journal->running && !json_object_get(sighting->finding, "test"))
            json_object_set_new(sighting->finding, "test", json_text(journal->running));
        struct sighting *added =
            sightings_add(&seen->sightings, json_incref(sighting->finding), &sighting->when, sighting->harm);
        if (added) {
            json_decref(added->finding);
            *added = *sighting;
            *sighting = (struct sighting){0};
        }
    }
    seen->broken = g_strdup(part->broken);
    seen->interrupted = part->interrupted;
    seen->after_fault = part->after_fault;
    seen->seconds += part->seconds;
    if (seen->steps_began <= 0)
        seen->steps_began = part->steps_began;
    return cut_short || journal->running;
}

static struct strings plugin_arguments(const struct trial *trial, const char *journal)
{
    struct strings arguments = {0};
    strings_add(&arguments, "-p");
    strings_add(&arguments, "gilroy.pytest_plugin");
    list_add(&arguments, g_strdup_printf("--gilroy-journal=%s", journal));
    if (trial->mix.test_threads)
        list_add(&arguments, g_strdup_printf("--gilroy-threads=%d", trial->mix.test_threads));
    return arguments;
}

struct observation pytest_observe(struct runner *runner, const struct trial *trial)
{
    struct error err;
    char *folder = scratch_make(SCRATCH_CACHES, &err);
    if (!folder)
        return (struct observation){.broken = g_strdup(err.message)};
    char *path = path_join(folder, "journal");
    struct strings arguments = plugin_arguments(trial, path), module_path = {0};
    for (size_t i = 0; i < trial->mix.path.count; i++)
        strings_add(&module_path, trial->mix.path.items[i]);
    list_add(&module_path, path_of_part("python"));
    struct trial with_plugin = *trial;
    with_plugin.mix.path = module_path;
    runner->extra_arguments = &arguments;
    struct observation seen = {0};
    struct journal journal = {0};
    for (bool again = true; again;) {
        struct observation part = observe(runner, &with_plugin);
        size_t started_before = journal.started;
        journal_free(&journal);
        journal = read_journal(path);
        again = merge_part(&seen, &part, &journal) && journal.started > started_before && !seen.broken &&
                !seen.interrupted && !runner->subject->options->fail_fast && !trial->debugged;
        observation_free(&part);
    }
    seen.steps = journal.started;
    /* Under injected failures, a test that raises has done the right thing. */
    for (size_t i = 0; !trial_has_faults(trial) && i < json_array_size(journal.failures); i++)
        add_failure(&seen, json_array_get(journal.failures, i));
    runner->extra_arguments = NULL;
    journal_free(&journal);
    strings_free(&module_path);
    strings_free(&arguments);
    folder_remove(folder);
    free(path);
    free(folder);
    return seen;
}
