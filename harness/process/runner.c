#include "process/runner.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "process/monitor.h"
#include "util/files.h"

/* A first step may compile for a minute. */
#define FIRST_PATIENCE 120.0
#define LEAST_PATIENCE 10.0
/* Where hangs are likely to come again, as in a sweep, each must not cost so much. */
#define SHORT_PATIENCE 2.0
#define SLOWNESS 10.0

static struct patience patience_for(const struct subject *subject, const struct trial *trial)
{
    const struct scenario *mix = &trial->mix;
    if (trial->debugged)
        return (struct patience){0};
    if (mix->program.count)
        return (struct patience){.fixed = mix->timeout};
    double least = trial_has_faults(trial) || subject->has_hung ? SHORT_PATIENCE : LEAST_PATIENCE;
    double slowness = SLOWNESS * (mix->memory_checks || trial->census ? 4 : 1);
    double known = slowness * subject->longest_gap * mix->inference_threads;
    known = known > least ? known : least;
    bool cold = subject->longest_gap <= 0 || trial->own_caches ||
                (!subject->all_cases_timed && subject_case_count(subject) > 1);
    return (struct patience){.fixed = mix->timeout,
                             .cold =
                                 cold && !trial->impatient && known < FIRST_PATIENCE ? FIRST_PATIENCE : known,
                             .outside_steps = FIRST_PATIENCE,
                             .least = known,
                             .slowness = slowness};
}

static uint64_t memory_limit_for(const struct subject *subject, const struct trial *trial)
{
    uint64_t machine = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    int jobs = subject->options->jobs > 1 ? subject->options->jobs : 1;
    return trial->mix.memory_limit ? trial->mix.memory_limit : machine / 4 * 3 / (uint64_t)jobs;
}

static bool write_order(const struct subject *subject, const struct trial *trial, const char *folder,
                        bool serve_forks, struct error *err)
{
    struct instructions order = trial_make_order(trial);
    order.serve_forks = serve_forks;
    order.checkout_first = subject->options->checkout != NULL;
    char *path = path_join(folder, INSTRUCTIONS_FILE);
    bool ok = file_write(path, &order, sizeof order, err);
    free(path);
    return ok;
}

static bool write_params(const struct trial *trial, const char *folder, struct error *err)
{
    if (!trial->mix.params.count)
        return true;
    g_autofree char *cases = g_strjoinv(", ", trial->mix.params.items);
    char *path = path_join(folder, PARAMS_FILE), *text = g_strdup_printf("[%s]", cases);
    bool ok = text && file_write(path, text, strlen(text), err);
    free(text);
    free(path);
    return ok;
}

static void add_debugger(struct strings *argv)
{
    char *self = path_of_self(), *quoted = text_shell_quote(self);
    strings_add(argv, "gdb");
    strings_add(argv, "-q");
    list_add(argv, g_strdup_printf("--eval-command=set exec-wrapper %s keeper exec", quoted));
    strings_add(argv, "--eval-command=set print thread-events off");
    strings_add(argv, "--eval-command=run");
    strings_add(argv, "--eval-command=backtrace 16");
    strings_add(argv, "--args");
    free(quoted);
    free(self);
}

static struct strings command_line(const struct runner *runner, const struct trial *trial)
{
    const struct strings *program = &trial->mix.program;
    struct strings argv = {0};
    if (trial->debugged)
        add_debugger(&argv);
    strings_add(&argv, runner->subject->interpreter.executable);
    for (size_t i = 0; i < program->count; i++) {
        strings_add(&argv, program->items[i]);
        for (size_t k = 0; i == 1 && runner->extra_arguments && k < runner->extra_arguments->count; k++)
            strings_add(&argv, runner->extra_arguments->items[k]);
    }
    /* The probe runs the workload just before this would run. */
    if (!program->count) {
        strings_add(&argv, "-c");
        strings_add(&argv, "pass");
    }
    return argv;
}

static struct watch_request request_for(const struct subject *subject, const struct trial *trial,
                                        const struct launch *launch)
{
    return (struct watch_request){.launch = launch,
                                  .pid = launch->pid,
                                  .echo = trial->echo,
                                  .debugged = trial->debugged,
                                  .patience = patience_for(subject, trial),
                                  .memory_limit = memory_limit_for(subject, trial)};
}

static bool run_new_process(struct runner *runner, struct launch *launch, const struct trial *trial,
                            struct outcome *outcome, struct error *err)
{
    struct subject *subject = runner->subject;
    bool is_template = launch != &runner->fresh;
    launch_end(launch);
    if (!launch_prepare(launch, trial->own_caches, err) ||
        !write_order(subject, trial, launch->folder, is_template, err) ||
        !write_params(trial, launch->folder, err))
        return false;
    struct strings argv = command_line(runner, trial),
                   variables = subject_variables(subject, trial, launch->folder, launch->caches);
    struct launch_request start = {.argv = &argv,
                                   .variables = &variables,
                                   .directory = subject->options->checkout ? subject->options->checkout
                                                                           : trial->mix.directory,
                                   .is_template = is_template,
                                   .keeps_input = trial->debugged || trial->echo,
                                   .is_debugger = trial->debugged};
    struct watch_request request = request_for(subject, trial, launch);
    pthread_mutex_unlock(&subject->lock);
    bool started = launch_start(launch, &start, err);
    request.pid = launch->pid;
    if (started)
        *outcome = watch_trial(&request);
    pthread_mutex_lock(&subject->lock);
    strings_free(&argv);
    strings_free(&variables);
    return started;
}

static void remove_evidence(const char *folder)
{
    struct strings names = folder_list(folder);
    for (size_t i = 0; i < names.count; i++) {
        if (strcmp(names.items[i], PARAMS_FILE) == 0 || strcmp(names.items[i], CLAIM_FILE) == 0)
            continue;
        char *path = path_join(folder, names.items[i]);
        unlink(path);
        free(path);
    }
    strings_free(&names);
}

/* Fails where the template has died, as it may by a trial's hand. */
static bool run_forked(struct subject *subject, struct launch *template, const struct trial *trial,
                       struct outcome *outcome)
{
    struct watch_request request = request_for(subject, trial, template);
    struct control_message started = {0};
    struct error ignored;
    pthread_mutex_unlock(&subject->lock);
    launch_end_strays(template);
    remove_evidence(template->folder);
    struct timeval limit = {.tv_sec = (time_t)FIRST_PATIENCE};
    setsockopt(template->control_socket, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
    bool forked =
        write_order(subject, trial, template->folder, false, &ignored) &&
        send(template->control_socket, "f", 1, MSG_NOSIGNAL) == 1 &&
        TEMP_FAILURE_RETRY(recv(template->control_socket, &started, sizeof started, 0)) == sizeof started &&
        started.type == CONTROL_STARTED && started.value > 1;
    if (forked) {
        request.pid = started.value;
        request.forked = true;
        *outcome = watch_trial(&request);
    }
    pthread_mutex_lock(&subject->lock);
    return forked;
}

static void start_template(struct runner *runner, struct launch *template, const struct trial *trial)
{
    struct subject *subject = runner->subject;
    struct outcome loading = {0};
    struct error ignored;
    bool loaded =
        run_new_process(runner, template, trial, &loading, &ignored) && loading.ending == ENDED_LOADED;
    if (loaded && loading.status)
        subject_note(subject, "Every trial starts a new process, since importing the workload leaves threads "
                              "or children that a fork would lose.");
    /* A fresh process will meet the same trouble, and say what it was. */
    if (!loaded || loading.status) {
        subject->never_fork = true;
        launch_end(template);
    }
    outcome_free(&loading);
}

static bool may_fork(const struct subject *subject, const struct trial *trial)
{
    /* Shutting down is tested in real processes alone: Python 3.8 itself gets that wrong after a fork. */
    return !subject->never_fork && !trial->fresh && !trial->finalize && !trial->own_caches &&
           !trial->debugged && trial->mix.host != HOST_CALLBACK;
}

bool runner_run(struct runner *runner, const struct trial *trial, struct outcome *outcome, struct error *err)
{
    struct subject *subject = runner->subject;
    struct launch *template = &runner->templates[trial->mix.memory_checks];
    *outcome = (struct outcome){.ending = ENDED_BY_INTERRUPT};
    launch_end(&runner->fresh);
    if (may_fork(subject, trial) && !template->folder && !campaign_interrupted())
        start_template(runner, template, trial);
    if (campaign_interrupted())
        return true;
    if (may_fork(subject, trial)) {
        if (run_forked(subject, template, trial, outcome))
            return true;
        launch_end(template);
    }
    return run_new_process(runner, &runner->fresh, trial, outcome, err);
}

void runner_stop(struct runner *runner)
{
    launch_end(&runner->fresh);
    for (size_t i = 0; i < COUNT_OF(runner->templates); i++)
        launch_end(&runner->templates[i]);
}
