#include "process/early.h"

#include <poll.h>
#include <sys/socket.h>

#include "process/machine.h"
#include "process/orders.h"
#include "util/clock.h"

/* Each holds a whole import in memory. */
enum { MOST_EARLIES = 3 };
#define LEAST_PATIENCE 5.0

void earlies_free(struct earlies *earlies)
{
    list_foreach (early, *earlies) {
        launch_end(&early->launch);
        g_free(early);
    }
    g_clear_pointer(&earlies->items, g_free);
    earlies->count = 0;
}

void earlies_let_finish(struct earlies *earlies)
{
    list_foreach (early, *earlies) {
        /* It ends when it finds that no request can come. */
        shutdown(early->launch.control_socket, SHUT_WR);
        double patience = LEAST_PATIENCE + clock_seconds() - early->began;
        poll(&(struct pollfd){early->launch.keeper_socket, POLLIN, 0}, 1, (int)(patience * 1000));
    }
}

void earlies_rule_out(struct earlies *earlies)
{
    earlies->are_ruled_out = true;
    earlies_free(earlies);
}

static struct early_sort sort_for(const struct trial *trial)
{
    return (struct early_sort){trial->mix.memory_checks, trial_follows_blocks(trial)};
}

static bool suits(const struct early *early, const struct trial *trial)
{
    struct early_sort wanted = sort_for(trial);
    return early->sort.memory_checks == wanted.memory_checks &&
           early->sort.follows_blocks == wanted.follows_blocks;
}

/* It has the caches that trials share, which are as good as its own for as long as they are empty. */
static bool can_be_early(const struct trial *trial, const struct process_settings *settings)
{
    return trial->mix.workload && trial->mix.fork && !trial->debugged && trial->mix.host != HOST_CALLBACK &&
           !trial->caches && !(trial->own_caches && settings_has_cached(settings));
}

static bool start(struct early *early, const struct trial *trial, const struct process_settings *settings,
                  const char *const *arguments)
{
    struct launch *launch = &early->launch;
    struct trial waiting = *trial;
    waiting.is_early = true;
    /* As for a template, the trial's own tasks are left out. */
    enum service service = early->sort.follows_blocks ? SERVICE_NONE : SERVICE_IMPORT;
    if (!launch_prepare(launch, false, IGNORED) ||
        !orders_write(&waiting, service, &(struct sharing){0}, settings, launch->folder, IGNORED) ||
        (trial->mix.params.count && !orders_write_params(&trial->mix.params, launch->folder, IGNORED)))
        return false;
    AUTO(strings) argv = {0};
    strings_add(&argv, settings->interpreter.executable);
    strings_add_all(&argv, arguments);
    g_auto(GStrv) variables = settings_variables(settings, trial, launch->folder, NULL);
    struct launch_request request = {argv.items, variables, settings_directory(settings, trial),
                                     .is_template = true};
    return launch_start(launch, &request, IGNORED);
}

void earlies_provide(struct earlies *earlies, size_t wanted, const struct trial *trial,
                     const struct process_settings *settings, const char *const *arguments)
{
    if (earlies->are_ruled_out || machine_processors() <= MAX(settings->jobs, 1) ||
        !can_be_early(trial, settings) || !machine_has_spare_memory())
        return;
    size_t suitable = 0;
    list_foreach (early, *earlies)
        suitable += suits(early, trial);
    for (; suitable < wanted && earlies->count < MOST_EARLIES; suitable++) {
        struct early early = {.sort = sort_for(trial), .began = clock_seconds()};
        if (start(&early, trial, settings, arguments))
            *list_add(earlies, g_new(struct early, 1)) = early;
        else
            launch_end(&early.launch);
    }
}

double earlies_take(struct earlies *earlies, const struct trial *trial,
                    const struct process_settings *settings, struct launch *launch)
{
    for (size_t i = 0; i < earlies->count; i++) {
        if (!suits(earlies->items[i], trial) || !can_be_early(trial, settings))
            continue;
        g_autofree struct early *early = earlies->items[i];
        list_remove(earlies, i);
        *launch = early->launch;
        return clock_seconds() - early->began;
    }
    return 0;
}
