/* fuzz_log.c: a trial's records, through their decoding and every diagnosis.
 * The input is a struct setting, then the log. */
#include "protocol/instructions.h"
#include "subject/observe.h"
#include "tests/fuzz/fuzz.h"

struct setting {
    uint8_t ending, status, flags, stage;
    uint8_t cycle_length, waits[3];
};

enum { GUARD = 1, PROGRAM = 2, BAD_MAGIC = 4, AS_CHILD = 8, AS_OOM = 16 };
enum { PID = 100, THREADS = 3 };

static struct process_log decode(struct setting setting, const uint8_t *data, size_t size)
{
    struct process_header header = {.magic = setting.flags & BAD_MAGIC ? 0 : PROTOCOL_MAGIC,
                                    .stage = setting.stage % (STAGE_SHUTDOWN + 1),
                                    .log_used = (uint32_t)size};
    unsigned char *bytes = xcalloc(size, 1);
    return log_decode(PID, header, memcpy(bytes, data, size), size);
}

static struct stall make_stall(struct setting setting)
{
    struct stall stall = {.pid = PID, .cycle.length = setting.cycle_length % (THREADS + 1)};
    stall.snapshot =
        (struct snapshot){xcalloc(THREADS, sizeof(struct thread_snapshot)), THREADS, PID, 0, false};
    for (int i = 0; i < THREADS; i++) {
        struct thread_snapshot *thread = &stall.snapshot.threads[i];
        thread->activity = setting.waits[i] / WAIT_KIND_COUNT % (ACTIVITY_STOPPED + 1);
        thread->slot = (struct thread_slot){.tid = PID + i,
                                            .role = (uint16_t)i,
                                            .wait = setting.waits[i] % WAIT_KIND_COUNT,
                                            .owner = PID + (i + 1) % THREADS};
        stall.cycle.tids[i] = PID + i;
    }
    return stall;
}

static void judge(struct sighting *sighting, const struct process_log *log, bool injected)
{
    const struct event *fault = diagnose_fault_before(log, sighting);
    if (fault && injected)
        diagnose_as_oom(sighting, fault, true);
    else
        diagnose_real_oom(sighting, log);
    fuzz_require(strlen(json_get_text(sighting->finding, "id")) == 8, "a finding has no id");
    char *text = json_dumps(sighting->finding, 0);
    json_t *again = text ? json_loads(text, 0, NULL) : NULL;
    fuzz_require(again != NULL, "a finding does not survive being stored");
    json_decref(again);
    free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct setting setting;
    if (size < sizeof setting)
        return 0;
    memcpy(&setting, data, sizeof setting);
    struct outcome outcome = {.ending = setting.ending % ENDED_BY_INTERRUPT,
                              .status = setting.status < 128 ? setting.status : (setting.status - 127) << 8,
                              .root = decode(setting, data + sizeof setting, size - sizeof setting),
                              .stall = make_stall(setting),
                              .output = g_strdup("last words")};
    if (setting.flags & AS_CHILD) {
        outcome.children = xcalloc(outcome.child_count = 1, sizeof *outcome.children);
        outcome.children[0] = decode(setting, data + sizeof setting, size - sizeof setting);
    }
    /* A program's traceback is read from its output. */
    if (log_first(&outcome.root, RECORD_BROKEN)) {
        const char *text = event_text(log_first(&outcome.root, RECORD_BROKEN), 0);
        free(outcome.output);
        outcome.output = text_valid_utf8(text, strlen(text));
    }
    struct observation seen = {0};
    diagnose_trial(&seen.sightings, &outcome,
                   &(struct diagnosis_settings){"work", setting.flags & GUARD, setting.flags & PROGRAM});
    for (size_t i = 0; i < seen.sightings.count; i++)
        judge(&seen.sightings.items[i], &outcome.root, setting.flags & AS_OOM);
    observation_free(&seen);
    outcome_free(&outcome);
    return 0;
}
