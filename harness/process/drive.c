#include "process/drive.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "protocol/instructions.h"
#include "protocol/serving.h"
#include "util/clock.h"
#include "util/files.h"
#include "util/interrupt.h"

#define LISTENER_INTERVAL 0.05
/* As Kubernetes allows. */
#define STOPPING_PATIENCE 30.0
/* For its processes to say what the requests left behind. */
#define SETTLING_PATIENCE 10.0

struct drive {
    struct drive_request request;
    const struct launch *server;
    enum { AWAITING, DRIVING, SETTLING, STOPPING } stage;
    double since, looked_at, answered_at;
    struct ready ready;
    struct knock knock;
    bool has_said_line;
    int shared_file;
    struct serving shared;
    struct launch client;
    uint64_t requests_before_client;
    GString *client_output;
    struct served served;
};

struct drive *drive_open(const struct drive_request *request, const struct launch *server, struct error *err)
{
    g_autofree char *path = path_join(server->folder, SERVING_FILE);
    struct drive *drive = g_new(struct drive, 1);
    *drive = (struct drive){*request, server, .since = clock_seconds(), .shared_file = -1,
                            .client_output = g_string_new("")};
    if (ready_parse(request->ready, &drive->ready, err) &&
        file_write(path, &drive->shared, sizeof drive->shared, err) &&
        ((drive->shared_file = open(path, O_RDWR | O_CLOEXEC)) >= 0 ||
         error_errno(err, "cannot open %s", path)))
        return drive;
    struct served nothing = drive_close(drive, false);
    served_free(&nothing);
    return NULL;
}

static void read_client_output(struct drive *drive)
{
    char chunk[65536];
    GString *kept = drive->client_output;
    for (ssize_t got, rounds = 32;
         rounds-- > 0 && (got = read(drive->client.output, chunk, sizeof chunk)) > 0;) {
        if (drive->request.echo) {
            fwrite(chunk, 1, (size_t)got, stdout);
            fflush(stdout);
        }
        g_string_append_len(kept, chunk, got);
        g_string_erase(kept, 0, MAX((gssize)kept->len - MAX_KEPT_OUTPUT, 0));
    }
}

static void end_client(struct drive *drive)
{
    if (drive->client.folder)
        read_client_output(drive);
    launch_end(&drive->client);
}

static void read_shared(struct drive *drive)
{
    struct serving now = {0};
    if (pread(drive->shared_file, &now, sizeof now, 0) != sizeof now)
        return;
    if (now.requests != drive->shared.requests)
        drive->answered_at = clock_seconds();
    drive->shared = now;
}

/* Returns whether it has ended. */
static bool look_at_client(struct drive *drive)
{
    struct control_message message = {CONTROL_ENDED, SIGKILL};
    read_client_output(drive);
    if (recv(drive->client.keeper_socket, &message, sizeof message, MSG_DONTWAIT) < 0)
        return false;
    end_client(drive);
    drive->served.client_status = message.value;
    return true;
}

struct served drive_close(struct drive *drive, bool has_quit)
{
    read_shared(drive);
    double until = clock_seconds() + SETTLING_PATIENCE;
    while (has_quit && drive->client.folder && !look_at_client(drive) && clock_seconds() < until &&
           !interrupt_received())
        clock_sleep(LISTENER_INTERVAL);
    drive->served.left_its_client = has_quit && drive->client.folder && !interrupt_received();
    end_client(drive);
    struct served served = drive->served;
    served.requests = drive->shared.requests & UINT32_MAX;
    served.page_status = drive->knock.status;
    served.client_output = text_valid_utf8(drive->client_output->str, drive->client_output->len);
    g_string_free(drive->client_output, true);
    descriptor_close(&drive->shared_file);
    knock_free(&drive->knock);
    ready_free(&drive->ready);
    g_free(drive);
    return served;
}

/* Its last frame, to the first line that is not indented. A log of requests would soon push it out. */
static void keep_traceback(struct served *served, const char *output, size_t size)
{
    const char *frame = g_strrstr_len(output, (gssize)size, "\n  File \""), *end = frame;
    while (end && (end = strchr(end + 1, '\n')) && end[1] == ' ')
        continue;
    if (!end || !(end = strchr(end + 1, '\n')))
        return;
    g_free(served->raised);
    served->raised = text_valid_utf8(frame + 1, MIN((size_t)(end - frame), MAX_KEPT_OUTPUT));
}

void drive_hear(struct drive *drive, const char *output, size_t size)
{
    if (drive->stage == DRIVING || drive->stage == SETTLING)
        keep_traceback(&drive->served, output, size);
    const char *line = drive->ready.line;
    drive->has_said_line |= drive->stage == AWAITING && line && memmem(output, size, line, strlen(line));
}

static void enter(struct drive *drive, int stage, uint32_t phase)
{
    drive->stage = stage;
    drive->since = drive->answered_at = clock_seconds();
    if (pwrite(drive->shared_file, &phase, sizeof phase, offsetof(struct serving, phase)) != sizeof phase)
        drive->served.broken = g_strdup("The server's processes could not be told that it was ready.");
}

static void start_client(struct drive *drive)
{
    char *argv[] = {"/bin/sh", "-c", (char *)drive->request.client, NULL};
    struct launch_request start = {argv, drive->request.variables, .directory = drive->request.directory};
    struct error err;
    g_string_truncate(drive->client_output, 0);
    drive->requests_before_client = drive->shared.requests;
    if (!launch_prepare(&drive->client, false, &err) || !launch_start(&drive->client, &start, &err)) {
        launch_end(&drive->client);
        drive->served.broken = g_strdup(err.message);
    }
}

/* A port counts only where the server itself listens on it, so nothing else is ever asked for a page. */
static bool is_ready(struct drive *drive)
{
    if (drive->ready.line)
        return drive->has_said_line;
    if (!drive->knock.is_open) {
        if (clock_seconds() < drive->looked_at + LISTENER_INTERVAL)
            return false;
        drive->looked_at = clock_seconds();
        drive->served.port = ports_find(drive->server->keeper, drive->ready.port);
    }
    return drive->served.port && (!drive->ready.path || knock_advance(&drive->knock, &drive->ready));
}

static enum drive_order await_server(struct drive *drive)
{
    double limit = drive->request.timeout > 0 ? drive->request.timeout : MAX_READY_SECONDS;
    if (is_ready(drive)) {
        drive->served.was_ready = true;
        enter(drive, DRIVING, SERVING_IS_DRIVEN);
        if (drive->request.client)
            start_client(drive);
    } else if (!drive->request.is_guess && clock_seconds() > drive->since + limit) {
        drive->served.waited = limit;
        drive->served.port = ports_find(drive->server->keeper, 0);
        return DRIVE_KILL;
    }
    return DRIVE_GO_ON;
}

static enum drive_order drive_for_audit(struct drive *drive)
{
    bool has_ended = look_at_client(drive);
    if (drive->shared.audited || clock_seconds() > drive->since + MAX_SERVER_AUDIT_SECONDS ||
        (has_ended && drive->shared.requests == drive->requests_before_client && !drive->shared.attending))
        return DRIVE_KILL;
    if (has_ended)
        start_client(drive);
    return DRIVE_GO_ON;
}

static enum drive_order drive_server(struct drive *drive)
{
    const struct drive_request *request = &drive->request;
    bool is_late = clock_seconds() > drive->since + request->seconds;
    if (request->client && look_at_client(drive) && !drive->served.client_status && !is_late)
        start_client(drive);
    if (drive->client.folder && request->timeout > 0 &&
        clock_seconds() > drive->answered_at + request->timeout)
        return DRIVE_CALL_HUNG;
    bool goes_on = request->client ? drive->client.folder && !(request->seconds > 0 && is_late) : !is_late;
    if (goes_on)
        return DRIVE_GO_ON;
    if (request->is_guess && !ports_find(drive->server->keeper, drive->served.port)) {
        drive->stage = AWAITING;
        return DRIVE_GO_ON;
    }
    end_client(drive);
    enter(drive, SETTLING, SERVING_IS_OVER);
    return DRIVE_GO_ON;
}

enum drive_order drive_advance(struct drive *drive)
{
    double patience = drive->request.timeout > 0 ? drive->request.timeout : STOPPING_PATIENCE;
    read_shared(drive);
    if (drive->served.broken)
        return DRIVE_KILL;
    if (drive->stage == AWAITING)
        return await_server(drive);
    if (drive->stage == DRIVING)
        return drive->request.until_audited && drive->request.client ? drive_for_audit(drive)
                                                                     : drive_server(drive);
    if (drive->stage == STOPPING)
        return clock_seconds() > drive->since + patience ? DRIVE_CALL_HUNG : DRIVE_GO_ON;
    if (drive->shared.attending && clock_seconds() < drive->since + SETTLING_PATIENCE)
        return DRIVE_GO_ON;
    enter(drive, STOPPING, SERVING_IS_OVER);
    drive->served.stopped_at = drive->since;
    return DRIVE_TERMINATE;
}

bool drive_is_idle(const struct drive *drive)
{
    return drive->stage == SETTLING ||
           (drive->stage == DRIVING && (!drive->request.client || drive->request.until_audited));
}

int drive_last_asked(const struct drive *drive)
{
    return drive->shared.last_asked;
}
