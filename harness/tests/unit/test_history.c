#include <sqlite3.h>
#include <sys/wait.h>
#include <unistd.h>

#include "results/history.h"
#include "results/history_record.h"
#include "tests/unit/results_helpers.h"
#include "util/files.h"

static struct error err;

/* One night of the scenario "s". Zeroed means finding aaaaaaaa, Python 3.11.2, and a folder under results/.
 */
struct night {
    const char *commit, *id, *alias, *version, *out;
    int hits, trials;
};

static void change(struct run_folder *run, json_t *members)
{
    json_t *summary = stored(run->summary);
    json_object_update(summary, members);
    object_set(&run->summary, held_object(object_from_json(&summary_shape, summary)));
}

static struct run_folder *run_night(struct night night)
{
    struct run_folder *run = run_folder_create(night.out, "run", 1, &err);
    const char *id = night.id ? night.id : "aaaaaaaa";
    change(run,
           sample("{'complete': true, 'commit': '%s', 'scenarios': [{'name': 's', 'verdict': 'pass',"
                  " 'trials': %d, 'environment': {'version': '%s'}, 'findings': []}]}",
                  night.commit ? night.commit : "", night.trials, night.version ? night.version : "3.11.2"));
    if (night.hits) {
        list_add(&run->summary->scenarios.items[0]->findings,
                 object_copy(SAMPLE(
                     finding,
                     "{'id': '%s', 'aliases': ['%s'], 'kind': 'crash', 'title': 't); DROP TABLE runs; --',"
                     " 'hits': %d, 'folder': 'findings/%s'}",
                     id, night.alias ? night.alias : "", night.hits, id)));
        unit_write(held_text(g_strdup_printf("%s/findings/%s/scenario.yaml", run->path, id)),
                   "workload: w.py");
    }
    ck_assert(run_folder_checkpoint(run, &err));
    return run;
}

/* Returns the scenario, with what the history added. */
static json_t *record(struct night night)
{
    struct run_folder *run = run_night(night);
    ck_assert_msg(history_record(run, DEFAULT_HISTORY, &err), "%s", err.message);
    json_t *scenario = stored(run->summary->scenarios.items[0]);
    run_folder_close(run);
    return scenario;
}
#define RECORD(...) record((struct night){__VA_ARGS__})

static json_t *listed(void)
{
    struct tracks tracks = {0};
    ck_assert_msg(history_list(DEFAULT_HISTORY, &tracks, &err), "%s", err.message);
    json_t *list = held(json_array());
    list_foreach (track, tracks)
        json_array_append(list, stored(track));
    objects_free(&tracks);
    return list;
}

static const char *last_clean(void)
{
    return held_text(history_last_clean(DEFAULT_HISTORY, "AAAAAAAA", &err));
}

static void run_sql(const char *path, const char *sql)
{
    sqlite3 *db = NULL;
    ck_assert(sqlite3_open(path, &db) == SQLITE_OK && sqlite3_exec(db, sql, NULL, NULL, NULL) == SQLITE_OK);
    sqlite3_close(db);
}

START_TEST(finding_is_new_then_known_then_gone_then_back)
{
    assert_member(RECORD(.hits = 10, .trials = 20), "findings.0.history.status", "'new'");
    assert_member(RECORD(.hits = 10, .trials = 20), "findings.0.history.status", "'known'");
    assert_member(RECORD(.trials = 20), "history.gone.0.id", "'aaaaaaaa'");
    assert_member(RECORD(.trials = 20), "history", NULL);
    assert_member(listed(), "0.status", "'gone'");
    json_t *history = member(RECORD(.hits = 5, .trials = 20, .commit = "c5"), "findings.0.history");
    assert_member(history, "status", "'back'");
    assert_member(history, "runs.2.hits", "0");
    assert_member(history, "runs.4.commit", "'c5'");
    ck_assert_double_eq_tol(json_real_value(member(history, "runs.4.low")), 0.1119, 1e-4);
}

START_TEST(rare_finding_needs_many_clean_trials_to_be_gone)
{
    RECORD(.hits = 1, .trials = 100);
    assert_member(RECORD(.trials = 800), "history", NULL);
    assert_member(RECORD(.trials = 800), "history", NULL);
    assert_member(listed(), "0.status", "'known'");
    assert_member(RECORD(.trials = 800), "history.gone.0.id", "'aaaaaaaa'");
}

START_TEST(trials_under_another_python_do_not_make_it_gone)
{
    RECORD(.hits = 20, .trials = 20);
    assert_member(RECORD(.trials = 20, .version = "3.12.1"), "history", NULL);
    assert_member(RECORD(.trials = 20, .version = "3.11.2d"), "history", NULL);
    assert_member(RECORD(.trials = 20, .version = "3.11.9"), "history.gone.0.id", "'aaaaaaaa'");
}

START_TEST(renamed_finding_is_known_by_its_alias)
{
    RECORD(.hits = 2, .trials = 20);
    assert_member(RECORD(.hits = 3, .trials = 20, .id = "bbbbbbbb", .alias = "aaaaaaaa"),
                  "findings.0.history.status", "'known'");
    assert_member(listed(), "0.id", "'bbbbbbbb'");
    assert_member(listed(), "0.hits", "5");
    assert_member(listed(), "1", NULL);
}

START_TEST(run_recorded_twice_counts_once)
{
    struct run_folder *run = run_night((struct night){.hits = 2, .trials = 20});
    ck_assert(history_record(run, NULL, &err) && history_record(run, NULL, &err));
    assert_member(stored(run->summary), "scenarios.0.findings.0.history.status", "'new'");
    assert_member(listed(), "0.trials", "20");
    run_folder_close(run);
}

START_TEST(shards_unfinished_runs_and_runs_elsewhere_are_not_recorded)
{
    static const char *const changes[] = {"{}", "{'complete': false}", "{'shard': {'index': 1, 'count': 2}}"};
    struct run_folder *run = run_night((struct night){.hits = 1, .trials = 1, .out = "elsewhere"});
    change(run, sample("%s", changes[_i]));
    ck_assert(history_record(run, _i ? DEFAULT_HISTORY : NULL, &err));
    ck_assert(!path_exists(DEFAULT_HISTORY));
    run_folder_close(run);
}

START_TEST(runs_at_once_share_one_history)
{
    enum { WRITERS = 4, NIGHTS = 5 };
    for (int i = 0; i < WRITERS; i++) {
        if (fork() == 0) {
            for (int j = 0; j < NIGHTS; j++)
                RECORD(.hits = 1, .trials = 10);
            _exit(0);
        }
    }
    for (int status = 0; wait(&status) > 0;)
        ck_assert_int_eq(status, 0);
    assert_member(listed(), "0.hits", "20");
    assert_member(listed(), "0.trials", "200");
}

START_TEST(newer_or_foreign_database_is_refused_untouched)
{
    static const char *const messages[] = {"format 2 is newer", "not a history that gilroy wrote",
                                           "not a database"};
    struct run_folder *run = run_night((struct night){.hits = 1, .trials = 1});
    if (_i == 0)
        RECORD(.trials = 1);
    if (_i < 2)
        run_sql(DEFAULT_HISTORY, _i == 0 ? "PRAGMA user_version = 2" : "CREATE TABLE mine (x)");
    else
        unit_write(DEFAULT_HISTORY, "my notes, under an unlucky name");
    size_t size = 0, size_after = 0;
    char *before = file_read(DEFAULT_HISTORY, SIZE_MAX, &size, &err);
    ck_assert(!history_list(DEFAULT_HISTORY, &(struct tracks){0}, &err) &&
              !history_prune(DEFAULT_HISTORY, 1, &(struct pruned){0}, &err));
    ck_assert(!history_record(run, NULL, &err));
    assert_contains(err.message, messages[_i]);
    char *after = file_read(DEFAULT_HISTORY, SIZE_MAX, &size_after, &err);
    ck_assert(size == size_after && memcmp(before, after, size) == 0);
    free(before);
    free(after);
    run_folder_close(run);
}

START_TEST(last_clean_commit_precedes_the_finding)
{
    RECORD(.commit = "c1", .trials = 20);
    RECORD(.commit = "c2", .trials = 20);
    RECORD(.commit = "c3", .trials = 20);
    RECORD(.commit = "c3", .hits = 1, .trials = 20);
    RECORD(.commit = "c4", .trials = 20);
    RECORD(.commit = "c5", .hits = 1, .trials = 20);
    ck_assert_str_eq(last_clean(), "c2");
    RECORD(.commit = "c6", .trials = 2000);
    RECORD(.commit = "c7", .hits = 1, .trials = 20);
    ck_assert_str_eq(last_clean(), "c6");
    RECORD(.commit = "c6", .hits = 1, .trials = 20);
    ck_assert_str_eq(last_clean(), "");
    ck_assert_ptr_null(history_last_clean(DEFAULT_HISTORY, "bbbbbbbb", &err));
    assert_contains(err.message, "no finding has the id bbbbbbbb");
}

START_TEST(pruning_removes_old_runs_and_keeps_their_findings)
{
    RECORD(.commit = "c1", .trials = 20, .out = "results/1");
    RECORD(.commit = "c2", .hits = 1, .trials = 20, .out = "results/2");
    RECORD(.trials = 1, .out = "elsewhere");
    RECORD(.trials = 1, .out = "results/4");
    struct pruned pruned;
    ck_assert(history_prune(DEFAULT_HISTORY, 1, &pruned, &err));
    ck_assert(pruned.runs == 3 && pruned.folders == 2 && pruned.findings == 1);
    ck_assert(!path_exists("results/1") && !path_exists("results/2") && path_exists("results/4") &&
              path_exists("elsewhere"));
    ck_assert(path_exists("results/pruned/findings/aaaaaaaa/scenario.yaml"));
    assert_member(listed(), "0.folder", "'results/pruned/findings/aaaaaaaa'");
    ck_assert_str_eq(last_clean(), "c1");
    assert_member(RECORD(.hits = 1, .trials = 20), "findings.0.history.status", "'known'");
}

START_TEST(pruning_removes_only_the_run_that_it_recorded)
{
    RECORD(.trials = 1, .out = "results/reused");
    RECORD(.trials = 1, .out = "outside");
    RECORD(.trials = 1);
    folder_remove("results/reused");
    run_folder_close(run_night((struct night){.out = "results/reused"}));
    run_sql(DEFAULT_HISTORY, "UPDATE runs SET folder = '../outside' WHERE run = 2");
    ck_assert(history_prune(DEFAULT_HISTORY, 1, &(struct pruned){0}, &err));
    ck_assert(path_exists("results/reused/summary.json") && path_exists("outside/summary.json"));
}

void unit_add_tests(TCase *tests)
{
    tcase_add_test(tests, finding_is_new_then_known_then_gone_then_back);
    tcase_add_test(tests, rare_finding_needs_many_clean_trials_to_be_gone);
    tcase_add_test(tests, trials_under_another_python_do_not_make_it_gone);
    tcase_add_test(tests, renamed_finding_is_known_by_its_alias);
    tcase_add_test(tests, run_recorded_twice_counts_once);
    tcase_add_loop_test(tests, shards_unfinished_runs_and_runs_elsewhere_are_not_recorded, 0, 3);
    tcase_add_test(tests, runs_at_once_share_one_history);
    tcase_add_loop_test(tests, newer_or_foreign_database_is_refused_untouched, 0, 3);
    tcase_add_test(tests, last_clean_commit_precedes_the_finding);
    tcase_add_test(tests, pruning_removes_old_runs_and_keeps_their_findings);
    tcase_add_test(tests, pruning_removes_only_the_run_that_it_recorded);
}
