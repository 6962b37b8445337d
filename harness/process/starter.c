#include "process/starter.h"

#include <errno.h>
#include <math.h>
#include <sys/socket.h>
#include <unistd.h>

#include "process/leftovers.h"
#include "process/machine.h"
#include "process/orders.h"
#include "process/proc.h"
#include "util/files.h"

enum { DEAR_TO_FORK = 32 << 20 };

static bool write_instructions(const struct starter *starter, const struct trial *trial, const char *folder,
                               enum service service, struct error *err)
{
    return orders_write(trial, service, &starter->knowledge->sharing, starter->settings, folder, err);
}

static void add_debugger(struct strings *argv)
{
    g_autofree char *self = path_of_self(), *quoted = text_shell_quote(self);
    g_autofree char *wrapper = g_strdup_printf("--eval-command=set exec-wrapper %s keeper exec", quoted);
    strings_add_all(argv, WORDS("gdb", "-q", wrapper, "--eval-command=set print thread-events off",
                                "--eval-command=run", "--eval-command=backtrace 16", "--args"));
}

struct monitor_request starter_request(const struct starter *starter, const struct trial *trial,
                                       const struct launch *launch)
{
    uint64_t machine = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    uint64_t share = machine / 4 * 3 / (uint64_t)MAX(starter->settings->jobs, 1);
    return (struct monitor_request){
        .launch = launch,
        .echo = trial->echo,
        .debugged = trial->debugged,
        .is_command = trial->mix.is_command && !trial->debugged,
        .patience = pace_patience(&starter->knowledge->pace, trial, knowledge_case_count(starter->knowledge)),
        .memory_limit = trial->mix.memory_limit ? trial->mix.memory_limit : share};
}

/* Such a step may leave temporary files, which would trip the trials after it. */
static bool cuts_steps_short(const struct trial *trial)
{
    return trial->traits->takes_steps && (ways[trial->way].reach == REACH_EVENT || trial_has_faults(trial));
}

/* Needs the lock. What is new may be an early process's, which can't go on without it. */
static void sweep_temporary(const struct starter *starter, const struct strings *before)
{
    if (settings_sweep_temporary(starter->settings, before))
        earlies_free(starter->earlies);
}

/* Leaves `drive` NULL for a trial that is not to be stopped. */
static bool open_drive(const struct starter *starter, const struct trial *trial, const struct launch *launch,
                       char **client_variables, struct drive **drive, struct error *err)
{
    struct drive_request request = {trial->mix.drive,
                                    trial->mix.ready,
                                    client_variables,
                                    .directory = settings_directory(starter->settings, trial),
                                    .seconds = trial->time_limit,
                                    .timeout = trial->mix.timeout,
                                    .until_audited = trial->audit.task == AUDIT_LEAKS,
                                    .is_guess = !trial->traits->serves,
                                    .echo = trial->echo};
    return !(trial->traits->serves || trial->may_serve) || (*drive = drive_open(&request, launch, err));
}

static bool run_from_start(const struct starter *starter, struct launch *launch, enum service service,
                           const struct trial *trial, const char *const *arguments,
                           struct trial_evidence *evidence, struct error *err)
{
    const struct process_settings *settings = starter->settings;
    if (!launch_prepare(launch, trial->own_caches && !trial->caches, err) ||
        !write_instructions(starter, trial, launch->folder, service, err) ||
        (trial->mix.params.count && !orders_write_params(&trial->mix.params, launch->folder, err)))
        return false;
    AUTO(strings) argv = {0};
    if (trial->debugged)
        add_debugger(&argv);
    if (!trial->mix.is_command)
        strings_add(&argv, settings->interpreter.executable);
    strings_add_all(&argv, arguments);
    g_auto(GStrv) variables =
        settings_variables(settings, trial, launch->folder, trial->caches ? trial->caches : launch->caches);
    struct launch_request start = {.argv = argv.items,
                                   .variables = variables,
                                   .directory = settings_directory(settings, trial),
                                   .is_template = service != SERVICE_NONE,
                                   .takes_input = trial->traits->has_side_effects,
                                   .takes_terminal = trial->debugged || trial->echo,
                                   .is_debugger = trial->debugged};
    struct monitor_request request = starter_request(starter, trial, launch);
    g_auto(GStrv) client_variables = settings_client_variables(settings, trial);
    g_mutex_unlock(starter->lock);
    bool started = open_drive(starter, trial, launch, client_variables, &request.drive, err) &&
                   launch_start(launch, &start, err);
    request.pid = launch->pid;
    if (started)
        *evidence = monitor_trial(&request);
    if (request.drive)
        evidence->served = drive_close(request.drive, started && evidence->ending == ENDED_BY_ITSELF &&
                                                          (!evidence->status || evidence->status == SIGTERM));
    input_close(g_steal_pointer(&launch->input));
    g_mutex_lock(starter->lock);
    return started;
}

/* Returns false where no early process suits the trial, or could be given it. */
static bool run_early(const struct starter *starter, struct launch *launch, enum service service,
                      const struct trial *trial, struct trial_evidence *evidence)
{
    double head_start = earlies_take(starter->earlies, trial, starter->settings, launch);
    struct trial early = *trial;
    early.is_early = true;
    if (head_start <= 0)
        return false;
    if (!write_instructions(starter, &early, launch->folder, service, IGNORED) ||
        send(launch->control_socket, &(char){REQUEST_TRIAL}, 1, MSG_NOSIGNAL) != 1) {
        launch_end(launch);
        earlies_rule_out(starter->earlies);
        return false;
    }
    if (!service) {
        close(launch->control_socket);
        launch->control_socket = -1;
    }
    struct monitor_request request = starter_request(starter, trial, launch);
    request.pid = launch->pid;
    g_mutex_unlock(starter->lock);
    *evidence = monitor_trial(&request);
    g_mutex_lock(starter->lock);
    evidence->early_seconds = fmin(head_start, evidence_root(evidence)->header.setup.import_seconds);
    return true;
}

static bool may_have_been_crowded(const struct trial_evidence *evidence)
{
    const struct process_log *log = evidence_root(evidence);
    return evidence->ending == ENDED_BY_OOM_KILLER || log->header.setup.writes & 1 << STAGE_LOADING ||
           (log_first(log, RECORD_BROKEN) && log->header.stage < STAGE_STEPS);
}

bool starter_run_new(const struct starter *starter, struct launch *launch, enum service service,
                     const struct trial *trial, const char *const *arguments, struct trial_evidence *evidence,
                     struct error *err)
{
    bool has_company = starter->earlies->count, sweeps = !service && cuts_steps_short(trial);
    AUTO(strings) temporary = sweeps ? settings_list_temporary(starter->settings) : (struct strings){0};
    bool ran = run_early(starter, launch, service, trial, evidence) ||
               run_from_start(starter, launch, service, trial, arguments, evidence, err);
    /* Two processes may have wanted one port or one file, or too much memory. */
    if (ran && has_company && may_have_been_crowded(evidence)) {
        if (evidence_root(evidence)->header.setup.writes)
            earlies_let_finish(starter->earlies);
        earlies_rule_out(starter->earlies);
        launch_end(launch);
        trial_evidence_free(evidence);
        ran = run_from_start(starter, launch, service, trial, arguments, evidence, err);
    }
    if (sweeps)
        sweep_temporary(starter, &temporary);
    return ran;
}

void starter_remove_evidence(const char *folder, bool warm)
{
    AUTO(strings) names = folder_list(folder);
    list_foreach (name, names) {
        if (g_strv_contains(WORDS(PARAMS_FILE, CLAIM_FILE), name) || g_str_has_prefix(name, SPARE_PREFIX) ||
            (warm && log_pid_of_file(name)))
            continue;
        g_autofree char *path = path_join(folder, name);
        leftovers_remove_of_file(name);
        unlink(path);
    }
}

/* Threads that are to race need every core. Those of a hold take turns. */
static bool may_overlap(const struct starter *starter, const struct launch *server, const struct trial *trial)
{
    return (!trial_is_concurrent(trial) || trial_race_task(trial)) &&
           machine_processors() > MAX(starter->settings->jobs, 1) &&
           proc_resident_bytes(server->pid) >= DEAR_TO_FORK;
}

bool starter_run_served(const struct starter *starter, struct launch *server, bool warm,
                        const struct trial *trial, struct trial_evidence *evidence)
{
    struct monitor_request request = starter_request(starter, trial, server);
    struct control_message started = {0};
    struct trial own = *trial;
    own.overlaps = !warm && may_overlap(starter, server, trial);
    char asking = own.overlaps ? REQUEST_TRIAL_AND_SPARE : REQUEST_TRIAL;
    g_mutex_unlock(starter->lock);
    launch_end_strays(server);
    starter_remove_evidence(server->folder, warm);
    bool sweeps = !warm && cuts_steps_short(trial);
    AUTO(strings) temporary = sweeps ? settings_list_temporary(starter->settings) : (struct strings){0};
    struct timeval limit = {.tv_sec = (time_t)FIRST_PATIENCE};
    setsockopt(server->control_socket, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
    bool began =
        write_instructions(starter, &own, server->folder, SERVICE_NONE, IGNORED) &&
        send(server->control_socket, &asking, 1, MSG_NOSIGNAL) == 1 &&
        TEMP_FAILURE_RETRY(recv(server->control_socket, &started, sizeof started, 0)) == sizeof started &&
        started.type == CONTROL_STARTED && started.value > 1;
    request.forked = !warm;
    request.pid = started.value;
    if (began) {
        *evidence = monitor_trial(&request);
        evidence->forked = true;
    }
    g_mutex_lock(starter->lock);
    if (sweeps)
        sweep_temporary(starter, &temporary);
    return began;
}
