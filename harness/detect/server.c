#include "detect/server.h"

#include <sys/wait.h>

#include "detect/detector.h"
#include "detect/words.h"

/* Pools and free lists keep a block of a request now and then. One route in so many may be the one. */
enum { FEWEST_LEAVING = 6, RAREST_ROUTE = 16, LEAST_BYTES_PER_REQUEST = 16, LEAST_ENLARGED_BYTES = 16 << 10 };

static bool is_suspect(const struct remains_payload *remains)
{
    uint64_t enough = remains->requests < SERVER_FEWEST_REQUESTS
                          ? MAX(remains->requests * 3 / 4, FEWEST_LEAVING)
                          : FEWEST_LEAVING + remains->requests / RAREST_ROUTE;
    return remains->leaving >= enough || remains->descriptors >= enough ||
           (remains->requests >= SERVER_FEWEST_REQUESTS &&
            remains->enlarged_bytes >=
                MAX(LEAST_ENLARGED_BYTES, LEAST_BYTES_PER_REQUEST * remains->requests));
}

static struct finding *draft_client(const struct trial_evidence *evidence)
{
    const struct served *served = &evidence->served;
    struct finding *finding = draft_placeless(KIND_EXCEPTION, evidence->facts.subject, "client");
    g_autofree char *said = text_last_line(served->client_output);
    if (!served->client_status)
        draft_title(finding, "the server ends while its client is still running");
    else if (WIFSIGNALED(served->client_status))
        draft_title(finding, "the client is killed by %s",
                    words_signal(WTERMSIG(served->client_status)).text);
    else
        draft_title(finding, "the client exits with status %d", WEXITSTATUS(served->client_status));
    if (*said)
        draft_detail(finding, "client", "%.*s", MAX_TITLE_MESSAGE, said);
    draft_detail(finding, "requests", "%" PRIu64 " had been answered", served->requests);
    g_autofree char *raised = served->raised ? text_last_line(served->raised) : NULL;
    if (raised)
        draft_detail(finding, "server", "raised %.*s", MAX_TITLE_MESSAGE, raised);
    text_set(&finding->output, raised ? served->raised : *said ? served->client_output : NULL);
    return finding;
}

static void detect(const struct trial_evidence *evidence, const struct process_log *log,
                   struct sightings *found)
{
    const struct served *served = &evidence->served;
    bool has_cause = false;
    list_foreach (sighting, *found) {
        has_cause |= !sighting->finding->kind->survivable || finding_is(sighting->finding, KIND_EXCEPTION);
        if (served->stopped_at > 0 && sighting->when.time > served->stopped_at)
            draft_detail(sighting->finding, "when", "after the server was sent SIGTERM");
    }
    const struct event *remains = log_first(log, RECORD_REMAINS);
    /* The guard leaks on purpose. */
    if (!found->count && remains && is_suspect(&remains->record.as.remains)) {
        struct finding *finding = draft_placeless(KIND_LEAK, evidence->facts.subject, "suspected");
        draft_title(finding, "something grows with every request");
        sightings_add(found, (struct sighting){finding, remains->record, .is_suspicion = true});
    }
    if (!has_cause && (served->client_status || served->left_its_client))
        sightings_add(found, (struct sighting){draft_client(evidence), evidence_end(evidence, log),
                                               .harm = HARM_EXCEPTION});
}

const struct detector server_detector = {.detect = detect};
