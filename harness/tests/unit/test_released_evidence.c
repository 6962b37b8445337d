/* test_released_evidence.c: each trial in ../released/evidence gives the findings that the release gave. */
#include "detect/detectors.h"
#include "evidence/symbols.h"
#include "tests/unit/results_helpers.h"
#include "util/files.h"

static char *folder;
static struct strings names;
static const json_t *recorded;

/* Takes the place of evidence/symbols.c, so that no binary is needed. */
struct frame *symbols_describe(const struct code_address *address)
{
    const json_t *symbols = member(recorded, "symbols");
    for (size_t i = 0; i < json_array_size(symbols); i++) {
        const json_t *symbol = json_array_get(symbols, i);
        if (!text_equals(json_get_text(symbol, "path"), address->path) ||
            (uint64_t)json_get_integer(symbol, "offset") != address->offset)
            continue;
        struct frame *frame = object_from_json(&frame_shape, member(symbol, "frame"));
        frame->origin = address->kind;
        return frame;
    }
    ck_abort_msg("no symbol for %s+%" PRIu64, address->path, address->offset);
}

static int place_of(const char *word, const char *const *words)
{
    int at = 0;
    while (words[at] && !text_equals(words[at], word))
        at++;
    ck_assert_msg(words[at], "unknown word %s", word);
    return at;
}

static struct event read_event(const json_t *json)
{
    const char *const *types =
        WORDS("unfinished", "module", "case", "source", "broken", "violation", "release", "freed_state",
              "crash", "bad_memory", "block", "exit", "thread", "captured", "exception", "output",
              "attributes", "fault", "site", "memory");
    const json_t *frames = member(json, "frames"), *texts = member(json, "texts");
    struct event event = {.record = {.type = place_of(json_get_text(json, "type"), types),
                                     .tid = json_get_integer(json, "tid"),
                                     .role = json_get_integer(json, "role"),
                                     .index = json_get_integer(json, "index"),
                                     .step = json_get_integer(json, "step"),
                                     .time = json_number_value(member(json, "time")),
                                     .frame_count = json_array_size(frames)},
                          .frames = g_new0(struct code_address, json_array_size(frames)),
                          .python_stack = json_get_text(json, "python_stack")};
    uint64_t values[5];
    for (size_t i = 0; i < COUNT_OF(values); i++)
        values[i] = strtoull(json_string_value(json_array_get(member(json, "values"), i)), NULL, 16);
    memcpy(&event.record.as, values, sizeof values);
    for (size_t i = 0; i < json_array_size(frames); i++) {
        const json_t *frame = json_array_get(frames, i);
        const json_t *module =
            json_array_get(member(recorded, "modules"), json_integer_value(member(frame, "0")));
        event.frames[i] =
            (struct code_address){json_get_text(module, "path"), json_get_integer(module, "kind"),
                                  json_integer_value(member(frame, "1"))};
    }
    for (size_t i = 0; i < json_array_size(texts); i++)
        list_add(&event.texts, json_string_value(json_array_get(texts, i)));
    return event;
}

static struct process_log *read_process(const json_t *json)
{
    const json_t *events = member(json, "events");
    struct process_log *log = g_new0(struct process_log, 1);
    *log = (struct process_log){.pid = json_get_integer(json, "pid"),
                                .header.stage = json_get_integer(json, "stage"),
                                .damaged = json_is_true(member(json, "damaged")),
                                .events = g_new0(struct event, json_array_size(events))};
    for (; log->count < json_array_size(events); log->count++)
        log->events[log->count] = read_event(json_array_get(events, log->count));
    return log;
}

static void read_thread(const json_t *json, struct thread_snapshot *thread, struct frames *traced)
{
    thread->slot = (struct thread_slot){.tid = json_get_integer(json, "tid"),
                                        .role = json_get_integer(json, "role"),
                                        .index = json_get_integer(json, "index"),
                                        .wait = json_get_integer(json, "wait"),
                                        .owner = json_get_integer(json, "owner"),
                                        .borrowing = json_get_integer(json, "borrowing") ||
                                                     json_is_true(member(json, "borrowing"))};
    thread->activity = json_get_integer(json, "activity");
    g_strlcpy(thread->name, json_get_text(json, "name"), sizeof thread->name);
    for (size_t i = 0; i < json_array_size(member(json, "traced")); i++) {
        const json_t *entry = json_array_get(member(json, "traced"), i);
        list_add(traced, object_from_json(&frame_shape, member(entry, "frame")))->origin =
            json_get_integer(entry, "kind");
    }
}

static struct stall read_stall(const json_t *json)
{
    size_t count = json_array_size(member(json, "threads"));
    struct stall stall = {.pid = json_get_integer(json, "pid"),
                          .seconds = json_number_value(member(json, "seconds")),
                          .busy_share = json_number_value(member(json, "busy_share")),
                          .tracing_denied = json_is_true(member(json, "tracing_denied")),
                          .snapshot = {g_new0(struct thread_snapshot, count), count,
                                       .gil_holder = json_get_integer(json, "gil_holder")},
                          .traced = g_new0(struct frames, count)};
    for (size_t i = 0; i < count; i++)
        read_thread(json_array_get(member(json, "threads"), i), &stall.snapshot.threads[i], &stall.traced[i]);
    for (; stall.cycle.length < json_array_size(member(json, "cycle")); stall.cycle.length++)
        stall.cycle.tids[stall.cycle.length] =
            json_integer_value(json_array_get(member(json, "cycle"), stall.cycle.length));
    return stall;
}

static struct trial_evidence read_evidence(const json_t *json)
{
    struct trial_evidence evidence = {
        .facts = {json_get_text(json, "subject"), .is_program = json_is_true(member(json, "program")),
                  .guard = json_is_true(member(json, "guard")),
                  .lenient = json_is_true(member(json, "lenient")),
                  .small_is_minor = json_is_false(member(json, "has_min_size"))},
        .ending = place_of(json_get_text(json, "ending"),
                           WORDS("by-itself", "deadlock", "hang", "memory-limit", "oom-killer")),
        .status = json_get_integer(json, "status"),
        .memory_limit = json_get_integer(json, "memory_limit"),
        .ended_at = json_number_value(member(json, "ended_at")),
        .output = g_strdup(json_get_text(json, "output")),
        .stall = read_stall(member(json, "stall"))};
    for (size_t i = 0; i < json_array_size(member(json, "processes")); i++)
        list_add(&evidence.processes, read_process(json_array_get(member(json, "processes"), i)));
    return evidence;
}

/* The release gave a deadlock's outcome as "hang". */
static void correct_outcome(json_t *json)
{
    json_object_set_new(json, "after_fault", json_string("deadlock"));
    json_object_set_new(member(json_array_get(member(json, "findings"), 0), "fault"), "outcome",
                        json_string("deadlock"));
}

START_TEST(evidence_gives_the_released_ids_and_json)
{
    const char *name = names.items[_i];
    g_autofree char *path = path_join(folder, name);
    json_t *json = held(json_load_file(path, 0, NULL));
    if (text_equals(name, "oom-deadlock.json"))
        correct_outcome(json);
    recorded = json;
    AUTO(observation) seen = {.evidence = read_evidence(recorded)};
    seen.sightings = detect_findings(&seen.evidence);
    ck_assert_msg(seen.sightings.count == json_array_size(member(recorded, "findings")), "%s: %zu findings",
                  name, seen.sightings.count);
    ck_assert_str_eq(harm_names[seen.sightings.after_fault], json_get_text(recorded, "after_fault"));
    for (size_t i = 0; i < seen.sightings.count; i++) {
        json_t *ours = held(object_to_json(seen.sightings.items[i]->finding)), *value;
        json_t *released = json_array_get(member(recorded, "findings"), i);
        const char *key;
        json_object_foreach (released, key, value)
            ck_assert_msg(json_equal(value, json_object_get(ours, key)), "%s: \"%s\" is %.1500s", name, key,
                          json_object_get(ours, key) ? json_dumps(json_object_get(ours, key), JSON_ENCODE_ANY)
                                                     : "missing");
        /* Later releases add this one. */
        json_object_del(ours, "mishandled_by");
        ck_assert_msg(json_equal(ours, released), "%s: the finding has a field that the release's lacks",
                      name);
    }
}

START_TEST(all_the_recorded_trials_are_there)
{
    ck_assert_uint_eq(names.count, 101);
}

/* The tests are run from the top of the checkout. */
void unit_add_tests(TCase *tests)
{
    folder = path_absolute("harness/tests/released/evidence");
    names = folder_list(folder);
    tcase_add_test(tests, all_the_recorded_trials_are_there);
    tcase_add_loop_test(tests, evidence_gives_the_released_ids_and_json, 0, (int)names.count);
}
