#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "report/report.h"
#include "tests/unit/results_helpers.h"
#include "util/clock.h"
#include "util/files.h"

static struct error err;

static struct run_folder *create(const char *out)
{
    struct run_folder *run = run_folder_create(out, "run", 7, &err);
    ck_assert_msg(run, "%s", err.message);
    return run;
}

static const char *contents(const char *path)
{
    return held_text(file_read(path, SIZE_MAX, NULL, &err));
}

START_TEST(runs_at_once_get_their_own_folders_and_latest_follows)
{
    struct run_folder *first = create(NULL), *second = create(NULL);
    struct run_folder *replay = run_folder_create(NULL, "replay", 1, &err);
    ck_assert_str_ne(first->path, second->path);
    ck_assert_str_ne(first->summary->run_id, second->summary->run_id);
    json_t *latest = stored(held_object(summary_load("results/latest", &err)));
    ck_assert_str_eq(json_get_text(latest, "run_id"), second->summary->run_id);
    assert_member(latest, "complete", "false");
    assert_member(latest, "seed", "7");
    run_folder_close(first);
    run_folder_close(second);
    run_folder_close(replay);
}

START_TEST(latest_is_left_alone_where_it_is_no_link)
{
    unit_write("results/latest", "mine");
    run_folder_close(create(NULL));
    ck_assert_str_eq(contents("results/latest"), "mine");
}

static const struct {
    const char *path, *text, *message;
} occupied[] = {
    {"out/notes.txt", "mine", "out is not empty"},
    {"out/summary.json", "{\"mine\": 1}", "out is not empty"},
    {"out/summary.json", "{\"format\": 2, \"complete\": false}", "out is not empty"},
    {"out/summary.json", "{\"format\": 1, \"complete\": true}", "out already holds a run"},
    {"out/summary.json", "{\"format\": 1, \"command\": \"run\", \"complete\": false, \"campaign\": \"c\"}",
     "--resume"},
    {"out", "a file", "cannot make the folder out"},
};

START_TEST(out_never_overwrites)
{
    unit_write(occupied[_i].path, occupied[_i].text);
    ck_assert_ptr_null(run_folder_create("out", "run", 1, &err));
    assert_contains(err.message, occupied[_i].message);
    ck_assert_str_eq(contents(occupied[_i].path), occupied[_i].text);
}

START_TEST(open_run_is_locked)
{
    struct run_folder *run = create("a/b/");
    ck_assert_str_eq(run->path, "a/b");
    ck_assert_ptr_null(_i ? run_folder_resume("a/b", &err) : run_folder_create("a/b", "run", 1, &err));
    ck_assert_str_eq(err.message, "a/b is in use by another gilroy");
    run_folder_close(run);
}

START_TEST(folder_of_a_run_that_recorded_nothing_is_reused)
{
    run_folder_close(create("out"));
    unit_write("out/junit.xml", "written just before the kill");
    unit_write("out/.gilroy-12.tmp", "{\"form");
    ck_assert(!run_folder_resume("out", &err) && !err.message[0]);
    ck_assert(!run_folder_resume("absent", &err) && !err.message[0]);
    run_folder_close(create("out"));
    ck_assert(!path_exists("out/.gilroy-12.tmp"));
}

START_TEST(resumed_run_keeps_its_results_and_time)
{
    unit_write("out/summary.json", "{\"format\": 1, \"seconds\": 100, \"scenarios\": [{\"name\": \"s\"}]}");
    struct run_folder *run = run_folder_resume("out", &err);
    ck_assert(report_finish_run(run, &err));
    run_folder_close(run);
    json_t *summary = stored(held_object(summary_load("out", &err)));
    ck_assert_double_ge(json_number_value(member(summary, "seconds")), 100);
    assert_member(summary, "scenarios.0.name", "'s'");
    assert_member(summary, "scenarios.1", NULL);
    ck_assert(path_exists("out/junit.xml") && path_exists("out/report.html"));
}

START_TEST(run_killed_at_any_moment_is_resumed_or_reused)
{
    for (int i = 0; i < 40; i++) {
        pid_t child = fork();
        if (child == 0) {
            struct run_folder *run = run_folder_create("out", "run", 1, &err);
            text_set(&run->summary->campaign, "c");
            while (report_finish_run(run, &err))
                ;
            _exit(1);
        }
        clock_sleep(i * 50e-6);
        kill(child, SIGKILL);
        waitpid(child, NULL, 0);
        struct run_folder *run = run_folder_resume("out", &err);
        ck_assert_msg(run || !err.message[0], "%s", err.message);
        run_folder_close(run ? run : create("out"));
        folder_remove("out");
    }
}

START_TEST(full_disk_gets_an_error_and_damages_nothing)
{
    struct run_folder *run = create("out");
    const char *before = contents("out/summary.json");
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){16, usual.rlim_max});
    bool finished = report_finish_run(run, &err),
         created = run_folder_create(NULL, "run", 1, &(struct error){0});
    setrlimit(RLIMIT_FSIZE, &usual);
    ck_assert(!finished && !created);
    assert_contains(err.message, "cannot write out/summary.json: File too large");
    ck_assert_str_eq(contents("out/summary.json"), before);
    ck_assert_int_eq(rmdir("results"), 0);
    run_folder_close(run);
}

START_TEST(read_only_folder_gets_an_error)
{
    mkdir("out", 0555);
    chmod(".", 0555);
    bool root = geteuid() == 0;
    ck_assert(!root || seteuid(65534) == 0);
    struct run_folder *run = run_folder_create(_i ? "out" : NULL, "run", 1, &err);
    ck_assert(!root || seteuid(0) == 0);
    chmod(".", 0755);
    ck_assert_ptr_null(run);
    ck_assert_str_eq(err.message, _i ? "cannot write out/summary.json: Permission denied"
                                     : "cannot make the folder results: Permission denied");
}

static const struct {
    const char *members, *message;
} damaged[] = {
    {"'scenarios': {}", "\"scenarios\" is not a list"},
    {"'scenarios': [{'findings': [3]}]", "scenario 1: \"findings\" is not a list"},
    {"'scenarios': [{}, {'trials': -1}]", "scenario 2: \"trials\" is not a count"},
    {"'scenarios': [{'findings': [{'hits': 9223372036854775807}]}]", "\"hits\" is not a count"},
    {"'scenarios': [{'findings': [{'folder': '/etc'}]}]", "inside the run"},
    {"'scenarios': [{'findings': [{'folder': 'findings/..'}]}]", "inside the run"},
    {"'scenarios': [{'findings': [{'folder': 'findings/../../x'}]}]", "inside the run"},
    {"'shard': {'index': 3, 'count': 2}", "\"shard\" is not K of N"},
};

START_TEST(damaged_summary_is_refused_with_the_cause)
{
    mkdir("out", 0777);
    ck_assert(json_write("out/summary.json", sample("{'format': 1, %s}", damaged[_i].members), &err));
    ck_assert_ptr_null(summary_load("out", &err));
    assert_contains(err.message, "out/summary.json: ");
    assert_contains(err.message, damaged[_i].message);
}

START_TEST(links_do_not_lead_out_of_a_run)
{
    unit_write("run/findings/a/workload/w.py", "code");
    unit_write("run-2/private", "private");
    ck_assert_int_eq(
        symlink("../../run-2", "run/findings/b") | symlink("../../../run-2/private", "run/findings/a/x"), 0);
    ck_assert_ptr_null(summary_finding_folder("run", "findings/b"));
    ck_assert_ptr_null(summary_path_inside("run", "../run-2/private"));
    const char *folder = held_text(summary_finding_folder("run", "findings/a"));
    ck_assert(summary_copy_finding(folder, "copy/findings/a", &err));
    ck_assert_str_eq(contents("copy/findings/a/workload/w.py"), "code");
    ck_assert(!path_exists("copy/findings/a/x"));
}

void unit_add_tests(TCase *tests)
{
    tcase_add_test(tests, runs_at_once_get_their_own_folders_and_latest_follows);
    tcase_add_test(tests, latest_is_left_alone_where_it_is_no_link);
    tcase_add_loop_test(tests, out_never_overwrites, 0, COUNT_OF(occupied));
    tcase_add_loop_test(tests, open_run_is_locked, 0, 2);
    tcase_add_test(tests, folder_of_a_run_that_recorded_nothing_is_reused);
    tcase_add_test(tests, resumed_run_keeps_its_results_and_time);
    tcase_add_test(tests, run_killed_at_any_moment_is_resumed_or_reused);
    tcase_add_test(tests, full_disk_gets_an_error_and_damages_nothing);
    tcase_add_loop_test(tests, read_only_folder_gets_an_error, 0, 2);
    tcase_add_loop_test(tests, damaged_summary_is_refused_with_the_cause, 0, COUNT_OF(damaged));
    tcase_add_test(tests, links_do_not_lead_out_of_a_run);
}
