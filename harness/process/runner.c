#include "process/runner.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

#include "process/leftovers.h"
#include "process/monitor.h"
#include "util/files.h"
#include "util/interrupt.h"

static bool write_instructions(const struct runner *runner, const struct trial *trial, const char *folder,
                               bool serve_forks, struct error *err)
{
    const struct scenario *mix = &trial->mix;
    struct instructions instructions = {
        .magic = PROTOCOL_MAGIC,
        .program = !trial->traits->takes_steps,
        .serve_forks = serve_forks,
        .guard = mix->guard,
        .memory_checks = mix->memory_checks,
        .measure_memory = trial->measure_memory,
        .brief_checks = trial->brief_checks,
        .finalize = trial->finalize,
        .trap = trial->debugged,
        .census = trial->census,
        .checkout_first = runner->settings->checkout != NULL,
        .churn_python = mix->churn != CHURN_MALLOC,
        .churn_malloc = mix->churn != CHURN_PYTHON,
        .inference_threads = mix->inference_threads,
        .churn_threads = mix->churn_threads,
        .oom_threads = mix->oom_threads,
        .host = mix->host,
        .schedule = mix->schedule,
        .switch_interval = mix->switch_interval,
        .seed = trial->seed,
        .steps = mix->steps,
        .passes = trial->passes,
        .seconds = trial->seconds,
        .time_limit = trial->time_limit,
        .faults = mix->oom,
        .order_length = (uint32_t)trial->order_length,
    };
    memcpy(instructions.case_order, trial->order, sizeof instructions.case_order);
    g_strlcpy(instructions.workload, mix->workload ? mix->workload : "", sizeof instructions.workload);
    g_autofree char *path = path_join(folder, INSTRUCTIONS_FILE);
    return file_write(path, &instructions, sizeof instructions, err);
}

static bool write_params(const struct strings *cases, const char *folder, struct error *err)
{
    g_autofree char *path = path_join(folder, PARAMS_FILE), *joined = g_strjoinv(",", cases->items);
    g_autofree char *list = g_strdup_printf("[%s]", joined);
    return file_write(path, list, strlen(list), err);
}

static void add_debugger(struct strings *argv)
{
    g_autofree char *self = path_of_self(), *quoted = text_shell_quote(self);
    g_autofree char *wrapper = g_strdup_printf("--eval-command=set exec-wrapper %s keeper exec", quoted);
    strings_add_all(argv, WORDS("gdb", "-q", wrapper, "--eval-command=set print thread-events off",
                                "--eval-command=run", "--eval-command=backtrace 16", "--args"));
}

static struct monitor_request request_for(const struct runner *runner, const struct trial *trial,
                                          const struct launch *launch)
{
    uint64_t machine = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    uint64_t share = machine / 4 * 3 / (uint64_t)MAX(runner->settings->jobs, 1);
    return (struct monitor_request){
        .launch = launch,
        .echo = trial->echo,
        .debugged = trial->debugged,
        .patience = pace_patience(&runner->knowledge->pace, trial, knowledge_case_count(runner->knowledge)),
        .memory_limit = trial->mix.memory_limit ? trial->mix.memory_limit : share};
}

static bool run_new_process(struct runner *runner, struct launch *launch, const struct trial *trial,
                            const char *const *arguments, struct trial_evidence *evidence, struct error *err)
{
    const struct process_settings *settings = runner->settings;
    bool is_template = launch != &runner->fresh;
    if (!launch_prepare(launch, trial->own_caches, err) ||
        !write_instructions(runner, trial, launch->folder, is_template, err) ||
        (trial->mix.params.count && !write_params(&trial->mix.params, launch->folder, err)))
        return false;
    AUTO(strings) argv = {0};
    if (trial->debugged)
        add_debugger(&argv);
    strings_add(&argv, settings->interpreter.executable);
    strings_add_all(&argv, arguments);
    g_auto(GStrv) variables = settings_variables(settings, trial, launch->folder, launch->caches);
    struct launch_request start = {.argv = argv.items,
                                   .variables = variables,
                                   .directory =
                                       settings->checkout ? settings->checkout : trial->mix.directory,
                                   .is_template = is_template,
                                   .takes_input = trial->traits->has_side_effects,
                                   .takes_terminal = trial->debugged || trial->echo,
                                   .is_debugger = trial->debugged};
    struct monitor_request request = request_for(runner, trial, launch);
    g_mutex_unlock(runner->lock);
    bool started = launch_start(launch, &start, err);
    request.pid = launch->pid;
    if (started)
        *evidence = monitor_trial(&request);
    input_close(g_steal_pointer(&launch->input));
    g_mutex_lock(runner->lock);
    return started;
}

static void remove_evidence(const char *folder)
{
    AUTO(strings) names = folder_list(folder);
    list_foreach (name, names) {
        g_autofree char *path = path_join(folder, name);
        leftovers_remove_of_file(name);
        if (!g_strv_contains(WORDS(PARAMS_FILE, CLAIM_FILE), name))
            unlink(path);
    }
}

/* Fails where the template has died, as it may by a trial's hand. */
static bool run_forked(struct runner *runner, struct launch *template, const struct trial *trial,
                       struct trial_evidence *evidence)
{
    struct monitor_request request = request_for(runner, trial, template);
    struct control_message started = {0};
    g_mutex_unlock(runner->lock);
    launch_end_strays(template);
    remove_evidence(template->folder);
    struct timeval limit = {.tv_sec = (time_t)FIRST_PATIENCE};
    setsockopt(template->control_socket, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
    request.forked =
        write_instructions(runner, trial, template->folder, false, IGNORED) &&
        send(template->control_socket, "f", 1, MSG_NOSIGNAL) == 1 &&
        TEMP_FAILURE_RETRY(recv(template->control_socket, &started, sizeof started, 0)) == sizeof started &&
        started.type == CONTROL_STARTED && started.value > 1;
    request.pid = started.value;
    if (request.forked)
        *evidence = monitor_trial(&request);
    g_mutex_lock(runner->lock);
    return request.forked;
}

static void start_template(struct runner *runner, struct launch *template, const struct trial *trial,
                           const char *const *arguments)
{
    AUTO(trial_evidence) loading = {0};
    bool loaded = run_new_process(runner, template, trial, arguments, &loading, IGNORED) &&
                  loading.ending == ENDED_LOADED;
    if (loaded && loading.status)
        knowledge_note(runner->knowledge, "Every trial starts a new process, since importing the workload "
                                          "leaves threads or children that a fork would lose.");
    /* A fresh process will meet the same trouble, and say what it was. */
    if (!loaded || loading.status) {
        runner->knowledge->never_fork = true;
        launch_end(template);
    }
}

static bool may_fork(const struct runner *runner, const struct trial *trial)
{
    /* Shutting down is tested in real processes alone: Python 3.8 itself gets that wrong after a fork. */
    return !runner->knowledge->never_fork && trial->traits->takes_steps && trial->mix.fork && !trial->fresh &&
           !trial->finalize && !trial->own_caches && !trial->debugged && trial->mix.host != HOST_CALLBACK;
}

bool runner_run(struct runner *runner, const struct trial *trial, const char *const *arguments,
                struct trial_evidence *evidence, struct error *err)
{
    struct launch *template = &runner->templates[trial->mix.memory_checks];
    *evidence = (struct trial_evidence){.ending = ENDED_BY_INTERRUPT};
    launch_end(&runner->fresh);
    if (may_fork(runner, trial) && !template->folder && !interrupt_received())
        start_template(runner, template, trial, arguments);
    if (interrupt_received())
        return true;
    if (may_fork(runner, trial)) {
        if (run_forked(runner, template, trial, evidence))
            return true;
        launch_end(template);
    }
    return run_new_process(runner, &runner->fresh, trial, arguments, evidence, err);
}

void runner_stop(struct runner *runner)
{
    launch_end(&runner->fresh);
    for (size_t i = 0; i < COUNT_OF(runner->templates); i++)
        launch_end(&runner->templates[i]);
}
