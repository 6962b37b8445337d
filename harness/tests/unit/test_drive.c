/* A server is given up on when its time has passed, and not before. */
#include <time.h>

#include "plan/knowledge.h"
#include "process/drive.h"
#include "protocol/limits.h"
#include "tests/unit/unit.h"

static time_t seconds;

/* In place of the C library's. */
int clock_gettime(clockid_t clock G_GNUC_UNUSED, struct timespec *now)
{
    *now = (struct timespec){.tv_sec = seconds};
    return 0;
}

/* In place of launch.c's: a client that never ends, and takes no process. */
bool launch_prepare(struct launch *launch, bool own_caches G_GNUC_UNUSED, struct error *err G_GNUC_UNUSED)
{
    *launch = (struct launch){.folder = ".", .keeper_socket = -1, .output = -1};
    return true;
}

bool launch_start(struct launch *launch G_GNUC_UNUSED, const struct launch_request *request G_GNUC_UNUSED,
                  struct error *err G_GNUC_UNUSED)
{
    return true;
}

void launch_end(struct launch *launch)
{
    *launch = (struct launch){0};
}

static const struct launch server = {.folder = ".", .keeper = INT32_MAX};

static enum drive_order advance_to(struct drive *drive, time_t time)
{
    seconds = time;
    return drive_advance(drive);
}

START_TEST(server_that_is_never_ready)
{
    struct error err;
    seconds = 0;
    struct drive *drive = drive_open(&(struct drive_request){.ready = "up"}, &server, &err);
    ck_assert_int_eq(advance_to(drive, MAX_READY_SECONDS), DRIVE_GO_ON);
    ck_assert_int_eq(advance_to(drive, MAX_READY_SECONDS + 1), DRIVE_KILL);
    AUTO(served) served = drive_close(drive, false);
    ck_assert(!served.was_ready);
    ck_assert_double_eq(served.waited, 300);
}

START_TEST(audit_that_never_ends)
{
    struct error err;
    struct drive_request request = {"client", "up", .until_audited = true};
    seconds = 0;
    struct drive *drive = drive_open(&request, &server, &err);
    drive_hear(drive, "up", 2);
    ck_assert_int_eq(advance_to(drive, 0), DRIVE_GO_ON);
    ck_assert_int_eq(advance_to(drive, MAX_SERVER_AUDIT_SECONDS), DRIVE_GO_ON);
    ck_assert_int_eq(advance_to(drive, MAX_SERVER_AUDIT_SECONDS + 1), DRIVE_KILL);
    AUTO(served) served = drive_close(drive, false);
    ck_assert(served.was_ready && !served.broken);

    AUTO(knowledge) knowledge = {0};
    knowledge_reach(&knowledge, LIMIT_SERVER_AUDIT);
    ck_assert(strstr(knowledge.unchecked.items[0]->why, "broke off or took over 120 seconds"));
}

void unit_add_tests(TCase *tests)
{
    tcase_add_test(tests, server_that_is_never_ready);
    tcase_add_test(tests, audit_that_never_ends);
}
