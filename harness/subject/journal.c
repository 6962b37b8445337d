#include "subject/journal.h"

#include "protocol/limits.h"
#include "util/files.h"
#include "util/object_json.h"

static const struct member test_event_members[] = {
    MEMBER(test_event, event, ALWAYS),   MEMBER(test_event, test, ALWAYS),
    MEMBER(test_event, outcome, ALWAYS), MEMBER(test_event, exception, ALWAYS),
    MEMBER(test_event, message, ALWAYS), MEMBER(test_event, text, ALWAYS),
    MEMBER(test_event, file, ALWAYS),    MEMBER(test_event, function, ALWAYS),
    MEMBER(test_event, line, ALWAYS),
};
static DEFINE_SHAPE(test_event);

void test_journal_free(struct test_journal *journal)
{
    text_set(&journal->running, NULL);
    objects_free(&journal->failures);
    *journal = (struct test_journal){0};
}

void test_journal_read(struct test_journal *journal, const char *path)
{
    test_journal_free(journal);
    g_autofree char *text = file_read(path, SIZE_MAX, NULL, IGNORED);
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        json_auto_t *json = json_loads(line, 0, NULL);
        AUTO_OBJECT struct test_event *entry = object_from_json(&test_event_shape, json);
        if (!entry || !*entry->event)
            continue;
        text_set(&journal->running, text_equals(entry->event, "start") ? entry->test : NULL);
        journal->started += journal->running != NULL;
        journal->finished = text_equals(entry->event, "finished");
        if (!text_equals(entry->outcome, "failed"))
            continue;
        journal->too_many_failures = journal->failures.count == MAX_TEST_FAILURES;
        if (!journal->too_many_failures)
            list_add(&journal->failures, g_steal_pointer(&entry));
    }
}
