#include "campaign/campaign.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>

#include "campaign/store.h"
#include "plan/plan.h"
#include "results/finding.h"
#include "results/verdict.h"
#include "triage/tally.h"
#include "util/clock.h"

#define PROGRESS_INTERVAL 0.1

struct campaign {
    struct subject subject;
    struct plan plan;
    struct finding_table table;
    json_t *result;
    double began;
    bool stopping, over;
    pthread_cond_t ended;
};

static volatile sig_atomic_t interrupt;

static void on_interrupt(int number)
{
    interrupt = number;
}

void campaign_catch_interrupts(void)
{
    struct sigaction action = {.sa_handler = on_interrupt, .sa_flags = SA_RESTART}, hangup;
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    /* Under nohup, a hang-up is not meant to end the run. */
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
        sigaction(SIGHUP, &action, NULL);
}

int campaign_interrupted(void)
{
    return interrupt;
}

static void show_progress(struct campaign *campaign, bool changed)
{
    const struct campaign_options *options = campaign->subject.options;
    json_object_set_new(campaign->result, "seconds", json_real(clock_seconds() - campaign->began));
    if (options->on_progress)
        options->on_progress(options->context, campaign->result, changed);
}

static void give_up(struct campaign *campaign, const char *verdict, const char *reason, bool bad_input)
{
    if (json_object_get(campaign->result, "reason"))
        return;
    campaign->stopping = true;
    json_object_set_new(campaign->result, "verdict", json_string(verdict));
    json_object_set_new(campaign->result, "reason", json_text(reason));
    if (bad_input)
        json_object_set_new(campaign->result, "bad_input", json_true());
}

/* Jobs finish out of order, so those done beyond "next_trial" are listed until it catches up. */
static bool is_done(json_t *result, int64_t number, bool remove)
{
    json_t *ahead = json_object_get(result, "done_ahead");
    for (size_t i = 0; i < json_array_size(ahead); i++)
        if (json_integer_value(json_array_get(ahead, i)) == number)
            return !remove || json_array_remove(ahead, i) == 0;
    return number < json_get_integer(result, "next_trial");
}

static void mark_done(json_t *result, int64_t number)
{
    json_array_append_new(json_list(result, "done_ahead"), json_integer(number));
    while (is_done(result, json_get_integer(result, "next_trial"), true))
        json_add_integer(result, "next_trial", 1);
}

static void mark_findings(struct campaign *campaign)
{
    const struct campaign_options *options = campaign->subject.options;
    json_auto_t *expect = json_expect(campaign->subject.scenario);
    for (size_t i = 0; i < json_array_size(campaign->table.findings); i++)
        if (json_mark_finding(json_array_get(campaign->table.findings, i), expect, options->known))
            campaign->stopping |= options->fail_fast;
}

/* Returns false where the trial must be run again. */
static bool run_planned(struct campaign *campaign, struct runner *runner, const struct planned *planned)
{
    struct subject *subject = &campaign->subject;
    double began = clock_seconds();
    struct observation seen = observe(runner, &planned->trial);
    struct entry entry = {0};
    struct error err;
    if (subject->deadline <= 0 && campaign->plan.duration > 0 && seen.steps_began > 0)
        subject->deadline =
            seen.steps_began + campaign->plan.duration - json_get_number(subject->options->resume, "seconds");
    if (seen.broken && !seen.bad_input && plan_excuse(&campaign->plan, planned, seen.broken)) {
        mark_done(campaign->result, planned->trial.number);
    } else if (seen.broken && !seen.sightings.count) {
        give_up(campaign, "broken", seen.broken, seen.bad_input);
    } else if (!seen.interrupted) {
        double seconds = clock_seconds() - began;
        entry = finding_table_enter(&campaign->table, runner, &planned->trial, &seen, &err);
        if (!entry.void_trial) {
            json_add_integer(campaign->result, "trials", 1);
            json_add_integer(campaign->result, "steps", (int64_t)seen.steps);
            json_add_integer(campaign->result, "clean_trials", entry.clean);
            plan_record(&campaign->plan, planned, &seen, seconds);
            mark_done(campaign->result, planned->trial.number);
        }
        if (!entry.stored || seen.broken)
            give_up(campaign, "broken", seen.broken ? seen.broken : err.message, seen.bad_input);
    }
    if (entry.news) {
        mark_findings(campaign);
        show_progress(campaign, true);
    }
    observation_free(&seen);
    return !entry.void_trial;
}

/* Returns false when there is none left. */
static bool run_next(struct campaign *campaign, struct runner *runner)
{
    const struct campaign_options *options = campaign->subject.options;
    struct planned planned;
    while (!campaign->stopping && !interrupt && plan_next(&campaign->plan, runner, &planned)) {
        int64_t number = planned.trial.number;
        if (is_done(campaign->result, number, false))
            continue;
        if (options->shard_count > 1 && number % options->shard_count != options->shard - 1) {
            mark_done(campaign->result, number);
            continue;
        }
        while (!run_planned(campaign, runner, &planned))
            continue;
        return true;
    }
    return false;
}

static void *work(void *argument)
{
    struct campaign *campaign = argument;
    struct runner runner = {.subject = &campaign->subject};
    pthread_mutex_lock(&campaign->subject.lock);
    while (run_next(campaign, &runner))
        continue;
    pthread_mutex_unlock(&campaign->subject.lock);
    runner_stop(&runner);
    return NULL;
}

static void *report_progress(void *argument)
{
    struct campaign *campaign = argument;
    pthread_mutex_lock(&campaign->subject.lock);
    while (!campaign->over) {
        struct timespec now;
        clock_gettime(CLOCK_REALTIME, &now);
        struct timespec until =
            clock_span((double)now.tv_sec + (double)now.tv_nsec * 1e-9 + PROGRESS_INTERVAL);
        if (pthread_cond_timedwait(&campaign->ended, &campaign->subject.lock, &until) == ETIMEDOUT)
            show_progress(campaign, false);
    }
    pthread_mutex_unlock(&campaign->subject.lock);
    return NULL;
}

static void run_trials(struct campaign *campaign)
{
    struct subject *subject = &campaign->subject;
    int jobs = subject->options->jobs > 1 ? subject->options->jobs : 1, started = 0;
    pthread_t reporter, *workers = xcalloc((size_t)jobs, sizeof *workers);
    bool reporting = pthread_create(&reporter, NULL, report_progress, campaign) == 0;
    struct runner runner = {.subject = subject};
    /* The first trial runs alone: it shows whether the workload loads, and how long its steps take. */
    bool more = run_next(campaign, &runner);
    while (more && started < jobs - 1 && pthread_create(&workers[started], NULL, work, campaign) == 0)
        started++;
    while (more)
        more = run_next(campaign, &runner);
    pthread_mutex_unlock(&subject->lock);
    runner_stop(&runner);
    while (started)
        pthread_join(workers[--started], NULL);
    pthread_mutex_lock(&subject->lock);
    campaign->over = true;
    pthread_cond_signal(&campaign->ended);
    pthread_mutex_unlock(&subject->lock);
    if (reporting)
        pthread_join(reporter, NULL);
    pthread_mutex_lock(&subject->lock);
    free(workers);
}

static json_t *new_result(const struct scenario *scenario, const json_t *resume)
{
    json_t *result =
        resume ? json_deep_copy(resume)
               : json_pack("{sososssbsisisisisfs[]}", "name", json_text(scenario->name), "file",
                           json_text(scenario->file), "verdict", "pass", "complete", false, "next_trial", 0,
                           "trials", 0, "clean_trials", 0, "steps", 0, "seconds", 0.0, "findings");
    if (scenario->expect.count)
        json_object_set_new(result, "expect", json_expect(scenario));
    return result;
}

static void finish(struct campaign *campaign)
{
    const struct campaign_options *options = campaign->subject.options;
    json_t *result = campaign->result, *findings = json_list(result, "findings");
    json_object_set_new(result, "complete", json_boolean(!interrupt));
    json_object_set_new(result, "seconds", json_real(clock_seconds() - campaign->began));
    if (!interrupt)
        json_object_del(result, "done_ahead");
    for (size_t i = 0; i < json_array_size(campaign->subject.notes); i++)
        json_append_once(json_list(result, "notes"), json_incref(json_array_get(campaign->subject.notes, i)));
    bool partial = options->shard_count > 1 || (campaign->stopping && options->fail_fast);
    json_judge(result, options->known, partial);
    struct error err;
    for (size_t i = 0; options->run_folder && i < json_array_size(findings); i++)
        if (!store_update(options->run_folder, json_array_get(findings, i),
                          json_get_integer(result, "trials"), &err))
            json_append_once(json_list(result, "notes"), json_text(err.message));
}

json_t *campaign_run(const struct scenario *scenario, const struct campaign_options *options)
{
    struct campaign campaign = {.result = new_result(scenario, options->resume),
                                .ended = PTHREAD_COND_INITIALIZER};
    campaign.began = clock_seconds() - json_get_number(campaign.result, "seconds");
    campaign.table.findings = json_list(campaign.result, "findings");
    const char *verdict;
    struct error err;
    if (subject_open(&campaign.subject, scenario, options, &verdict, &err)) {
        json_object_set(campaign.result, "environment", campaign.subject.interpreter.environment);
        campaign.plan = plan_make(&campaign.subject, campaign.result);
        run_trials(&campaign);
        plan_free(&campaign.plan);
    } else {
        give_up(&campaign, verdict, err.message, false);
    }
    finish(&campaign);
    finding_table_free(&campaign.table);
    subject_close(&campaign.subject);
    return campaign.result;
}
