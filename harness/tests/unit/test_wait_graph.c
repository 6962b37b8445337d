#include <string.h>

#include "evidence/wait_graph.h"
#include "tests/unit/unit.h"
#include "util/seeds.h"

enum { THREADS = 8 };

static struct thread_snapshot earlier[THREADS], later[THREADS];
static struct snapshot before, now;

/* Thread ids count from 1. */
static void start(size_t count)
{
    for (size_t i = 0; i < count; i++)
        earlier[i] = (struct thread_snapshot){.slot = {.tid = (int)i + 1}, .activity = ACTIVITY_BLOCKED};
    before = (struct snapshot){.threads = earlier, .count = count};
}

static void waits(int tid, enum wait_kind kind, int owner)
{
    earlier[tid - 1].slot.wait = kind;
    earlier[tid - 1].slot.owner = owner;
}

static void time_passes(void)
{
    now = before;
    now.threads = memcpy(later, earlier, sizeof later);
    for (size_t i = 0; i < THREADS; i++)
        later[i].slot.beats += 2;
}

static size_t cycle_length(void)
{
    return wait_graph_find_cycle(&before, &now).length;
}

START_TEST(cycle_leaves_out_those_who_only_queue_behind_it)
{
    start(3);
    waits(1, WAIT_JOIN, 2);
    waits(2, WAIT_MUTEX, 3);
    waits(3, WAIT_GIL, 0);
    before.gil_holder = 2;
    time_passes();
    struct cycle cycle = wait_graph_find_cycle(&before, &now);
    ck_assert_uint_eq(cycle.length, 2);
    ck_assert_int_eq(cycle.tids[0], 2);
    ck_assert_int_eq(cycle.tids[1], 3);
}

START_TEST(world_cannot_stop_while_a_thread_waits_attached)
{
    bool is_attached = _i;
    start(2);
    waits(1, WAIT_WORLD, 0);
    waits(2, WAIT_ONCE, 1);
    earlier[1].slot.keeps_world = is_attached;
    time_passes();
    later[0].slot.wait_number += 9;
    ck_assert_uint_eq(cycle_length(), is_attached ? 2 : 0);
    ck_assert_int_eq(wait_graph_all_blocked(&before, &now, false), is_attached);
    later[1].slot.wait_number++;
    ck_assert_uint_eq(cycle_length(), 0);
}

START_TEST(only_waiters_that_look_again_prove_a_cycle_at_once)
{
    static const enum wait_kind kinds[] = {WAIT_MUTEX, WAIT_PYTHON_LOCK, WAIT_JOIN};
    start(2);
    waits(1, kinds[_i], 2);
    waits(2, WAIT_GIL, 0);
    before.gil_holder = 1;
    ck_assert_int_eq(wait_graph_has_polled_cycle(NULL, &before), _i == 0);
    ck_assert(!wait_graph_has_polled_cycle(&before, &before));
    time_passes();
    ck_assert_int_eq(wait_graph_has_polled_cycle(&before, &now), _i == 0);
}

START_TEST(thread_that_is_just_taking_the_gil_proves_no_cycle)
{
    start(1);
    waits(1, WAIT_GIL, 0);
    before.gil_holder = 1;
    time_passes();
    ck_assert(!wait_graph_has_polled_cycle(&before, &now));
}

START_TEST(owner_that_was_not_seen_again_is_not_believed)
{
    start(2);
    waits(1, WAIT_MUTEX, 2);
    waits(2, WAIT_MUTEX, 1);
    time_passes();
    ck_assert_uint_eq(cycle_length(), 2);
    later[0].slot.beats--;
    ck_assert_uint_eq(cycle_length(), 0);
    time_passes();
    later[1].slot.wait_number++;
    ck_assert_uint_eq(cycle_length(), 0);
}

START_TEST(gil_that_changed_hands_is_no_cycle)
{
    start(1);
    waits(1, WAIT_GIL, 0);
    before.gil_holder = 1;
    time_passes();
    ck_assert_uint_eq(cycle_length(), 1);
    now.gil_handoffs++;
    ck_assert_uint_eq(cycle_length(), 0);
}

START_TEST(thread_that_can_still_wake_is_not_a_deadlock)
{
    static const enum activity alive[] = {ACTIVITY_RUNNING, ACTIVITY_TIMED, ACTIVITY_OUTSIDE,
                                          ACTIVITY_HIDDEN};
    start(2);
    time_passes();
    ck_assert(wait_graph_all_blocked(&before, &now, false));
    earlier[1].activity = later[1].activity = alive[_i];
    ck_assert(!wait_graph_all_blocked(&before, &now, false));
    earlier[1].slot.role = later[1].slot.role = ROLE_CHURN;
    ck_assert(wait_graph_all_blocked(&before, &now, false));
}

START_TEST(thread_that_ran_in_between_is_not_blocked)
{
    start(2);
    time_passes();
    later[0].switches++;
    ck_assert(!wait_graph_all_blocked(&before, &now, false));
}

static bool comes_back_to_itself(int tid)
{
    int at = tid;
    for (int hops = 0; hops < THREADS && earlier[at - 1].slot.wait != WAIT_NONE; hops++)
        if ((at = earlier[at - 1].slot.owner) == tid)
            return true;
    return false;
}

START_TEST(random_graphs_have_a_cycle_exactly_when_following_owners_returns)
{
    uint64_t random = 7;
    for (int round = 0; round < 2000; round++) {
        start(THREADS);
        bool expected = false;
        for (int tid = 1; tid <= THREADS; tid++)
            waits(tid, random_below(&random, 2) ? WAIT_MUTEX : WAIT_NONE,
                  1 + (int)random_below(&random, THREADS));
        for (int tid = 1; tid <= THREADS; tid++)
            expected |= comes_back_to_itself(tid);
        time_passes();
        struct cycle cycle = wait_graph_find_cycle(&before, &now);
        ck_assert_int_eq(cycle.length > 0, expected);
        for (size_t i = 0; i < cycle.length; i++)
            ck_assert_int_eq(earlier[cycle.tids[i] - 1].slot.owner, cycle.tids[(i + 1) % cycle.length]);
    }
}

void unit_add_tests(TCase *tests)
{
    tcase_add_test(tests, cycle_leaves_out_those_who_only_queue_behind_it);
    tcase_add_loop_test(tests, world_cannot_stop_while_a_thread_waits_attached, 0, 2);
    tcase_add_loop_test(tests, only_waiters_that_look_again_prove_a_cycle_at_once, 0, 3);
    tcase_add_test(tests, thread_that_is_just_taking_the_gil_proves_no_cycle);
    tcase_add_test(tests, owner_that_was_not_seen_again_is_not_believed);
    tcase_add_test(tests, gil_that_changed_hands_is_no_cycle);
    tcase_add_loop_test(tests, thread_that_can_still_wake_is_not_a_deadlock, 0, 4);
    tcase_add_test(tests, thread_that_ran_in_between_is_not_blocked);
    tcase_add_test(tests, random_graphs_have_a_cycle_exactly_when_following_owners_returns);
}
