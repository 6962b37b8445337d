/* fuzz_log.c: a trial's records, through their decoding and every diagnosis.
 * The input is a struct setting, then the log. */
#include "detect/detectors.h"
#include "protocol/instructions.h"
#include "tests/fuzz/fuzz.h"
#include "util/object_json.h"

struct setting {
    uint8_t ending, status, flags, stage;
    uint8_t cycle_length, waits[3];
};

enum { GUARD = 1, PROGRAM = 2, BAD_MAGIC = 4, AS_CHILD = 8, LENIENT = 16 };
enum { PID = 100, THREADS = 3 };

static struct process_log *decode(struct setting setting, const uint8_t *data, size_t size)
{
    struct process_header header = {.magic = setting.flags & BAD_MAGIC ? 0 : PROTOCOL_MAGIC,
                                    .stage = setting.stage % (STAGE_SHUTDOWN + 1),
                                    .log_used = (uint32_t)size};
    unsigned char *bytes = g_malloc0(size + 1);
    return log_decode(PID, header, memcpy(bytes, data, size), size);
}

static struct stall make_stall(struct setting setting)
{
    struct stall stall = {.pid = PID, .cycle.length = setting.cycle_length % (THREADS + 1)};
    stall.snapshot = (struct snapshot){g_new0(struct thread_snapshot, THREADS), THREADS, .gil_holder = PID};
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

static void check(const struct finding *finding)
{
    fuzz_require(strlen(finding->id) == 8, "a finding has no id");
    json_auto_t *json = object_to_json(finding);
    g_autofree char *text = json_dumps(json, 0);
    json_auto_t *again = text ? json_loads(text, 0, NULL) : NULL;
    fuzz_require(again != NULL, "a finding does not survive being stored");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct setting setting;
    if (size < sizeof setting)
        return 0;
    memcpy(&setting, data, sizeof setting);
    AUTO(observation) seen = {
        .evidence = {.facts = {"work", setting.flags & PROGRAM, setting.flags & GUARD,
                               setting.flags & LENIENT, .small_is_minor = true},
                     .ending = setting.ending % ENDED_BY_INTERRUPT,
                     .status = setting.status < 128 ? setting.status : (setting.status - 127) << 8,
                     .stall = make_stall(setting)}};
    struct trial_evidence *evidence = &seen.evidence;
    for (int i = 0; i < (setting.flags & AS_CHILD ? 2 : 1); i++)
        list_add(&evidence->processes, decode(setting, data + sizeof setting, size - sizeof setting));
    /* A program's traceback is read from its output. */
    const struct event *broken = log_first(evidence_root(evidence), RECORD_BROKEN);
    const char *output = broken ? event_text(broken, 0) : "last words";
    evidence->output = text_valid_utf8(output, strlen(output));
    seen.sightings = detect_findings(evidence);
    list_foreach (sighting, seen.sightings)
        check(sighting->finding);
    return 0;
}
