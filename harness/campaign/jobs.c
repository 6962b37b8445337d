#include "campaign/jobs.h"

#include "process/machine.h"

#define PROGRESS_INTERVAL (100 * G_TIME_SPAN_MILLISECOND)

/* Takes the lock held, and leaves it free. */
static void work_to_the_end(const struct jobs *jobs, struct job *job)
{
    while (jobs->run_next(jobs->context, job))
        continue;
    g_mutex_unlock(&jobs->subject->lock);
    job_free(job);
}

static void *work(void *argument)
{
    const struct jobs *jobs = argument;
    struct job job;
    job_start(&job, jobs->subject);
    g_mutex_lock(&jobs->subject->lock);
    work_to_the_end(jobs, &job);
    return NULL;
}

static void *report_progress(void *argument)
{
    struct jobs *jobs = argument;
    g_mutex_lock(&jobs->subject->lock);
    while (!jobs->over)
        if (!g_cond_wait_until(&jobs->ended, &jobs->subject->lock,
                               g_get_monotonic_time() + PROGRESS_INTERVAL))
            jobs->show_progress(jobs->context, false);
    g_mutex_unlock(&jobs->subject->lock);
    return NULL;
}

static void *work_ahead(void *argument)
{
    struct jobs *jobs = argument;
    g_mutex_lock(&jobs->subject->lock);
    while (jobs->first)
        if (!g_cond_wait_until(&jobs->ended, &jobs->subject->lock,
                               g_get_monotonic_time() + PROGRESS_INTERVAL) &&
            jobs->first)
            jobs->subject->kind->work_ahead(jobs->first);
    g_mutex_unlock(&jobs->subject->lock);
    return NULL;
}

/* No other trial runs beside it: it shows whether the workload loads, and how long its steps take. */
static bool run_first(struct jobs *jobs, struct job *first)
{
    jobs->first = first;
    bool has_help = jobs->subject->kind->work_ahead && machine_processors() > 1;
    GThread *helper = has_help ? g_thread_try_new(NULL, work_ahead, jobs, NULL) : NULL;
    bool ran = jobs->run_next(jobs->context, first);
    jobs->first = NULL;
    g_cond_broadcast(&jobs->ended);
    g_mutex_unlock(&jobs->subject->lock);
    if (helper)
        g_thread_join(helper);
    g_mutex_lock(&jobs->subject->lock);
    return ran;
}

void jobs_run(struct jobs *jobs)
{
    GMutex *lock = &jobs->subject->lock;
    GThread *reporter = g_thread_try_new(NULL, report_progress, jobs, NULL), *worker;
    GSList *workers = NULL;
    struct job first;
    job_start(&first, jobs->subject);
    int count = run_first(jobs, &first) ? jobs->subject->options.jobs : 0;
    for (int started = 1; started < count && (worker = g_thread_try_new(NULL, work, jobs, NULL)); started++)
        workers = g_slist_prepend(workers, worker);
    work_to_the_end(jobs, &first);
    for (; workers; workers = g_slist_delete_link(workers, workers))
        g_thread_join(workers->data);
    g_mutex_lock(lock);
    jobs->over = true;
    g_cond_signal(&jobs->ended);
    g_mutex_unlock(lock);
    if (reporter)
        g_thread_join(reporter);
    g_mutex_lock(lock);
}
