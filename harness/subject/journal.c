#include "subject/journal.h"

#include <stdio.h>

#include "util/object_json.h"

static const struct member test_event_members[] = {
    MEMBER(test_event, event, ALWAYS),   MEMBER(test_event, test, ALWAYS),
    MEMBER(test_event, outcome, ALWAYS), MEMBER(test_event, exception, ALWAYS),
    MEMBER(test_event, message, ALWAYS), MEMBER(test_event, text, ALWAYS),
    MEMBER(test_event, file, ALWAYS),    MEMBER(test_event, function, ALWAYS),
    MEMBER(test_event, line, ALWAYS),    MEMBER(test_event, status, ALWAYS),
    MEMBER(test_event, xfailed, ALWAYS),
};
static DEFINE_SHAPE(test_event);

void test_journal_free(struct test_journal *journal)
{
    text_set(&journal->running, NULL);
    objects_free(&journal->failures);
    strings_free(&journal->gaps);
    strings_free(&journal->listed);
    *journal = (struct test_journal){0};
}

/* `places` has a key for each failure that was kept. Those that share one would be one finding. */
static void add_event(struct test_journal *journal, const struct test_event *entry, GHashTable *places)
{
    if (text_equals(entry->event, "unchecked")) {
        strings_add_once(&journal->gaps, "%s", entry->message);
        return;
    }
    if (text_equals(entry->event, "listed")) {
        strings_add(&journal->listed, entry->test);
        return;
    }
    text_set(&journal->running, text_equals(entry->event, "start") ? entry->test : NULL);
    journal->started += journal->running != NULL;
    journal->finished = text_equals(entry->event, "finished");
    journal->status = entry->status;
    bool failed = text_equals(entry->outcome, "failed");
    if (failed || entry->xfailed || text_equals(entry->outcome, "passed"))
        journal->ran++;
    else
        journal->skipped += text_equals(entry->outcome, "skipped");
    if (failed &&
        g_hash_table_add(places, g_strjoin("\n", entry->exception, entry->file, entry->function, NULL)))
        list_add(&journal->failures, object_copy(entry));
}

void test_journal_read(struct test_journal *journal, const char *path)
{
    test_journal_free(journal);
    FILE *file = fopen(path, "re");
    if (!file)
        return;
    g_autoptr(GHashTable) places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, file) > 0;) {
        json_auto_t *json = json_loads(line, 0, NULL);
        AUTO_OBJECT struct test_event *entry = object_from_json(&test_event_shape, json);
        if (entry && *entry->event)
            add_event(journal, entry, places);
    }
    if (ferror(file))
        strings_add(&journal->gaps, "The list of the tests' outcomes could not be read to its end.");
    free(line);
    fclose(file);
}
