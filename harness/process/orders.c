#include "process/orders.h"

#include "util/files.h"

bool orders_write(const struct trial *trial, enum service service, const struct sharing *sharing,
                  const struct process_settings *settings, const char *folder, struct error *err)
{
    const struct scenario *mix = &trial->mix;
    struct instructions instructions = {
        .magic = PROTOCOL_MAGIC,
        .program = !trial->traits->takes_steps,
        .command = mix->is_command,
        .is_test = mix->test != NULL,
        .server = trial->traits->serves,
        .service = service,
        .is_early = trial->is_early,
        .fork_after_setup = service && sharing->best == SHARE_BY_FORK && !sharing->setup.uses_driver,
        .busy_threads = service && sharing->setup.threads_judged ? sharing->setup.busy_threads : UINT64_MAX,
        .guard = mix->guard,
        .memory_checks = mix->memory_checks,
        .measure_memory = trial->measure_memory,
        .measure_cost = trial->measure_cost,
        .brief_checks = trial->brief_checks,
        .finalize = trial_shuts_down(trial),
        .way = service ? WAY_NONE : trial->way,
        .is_control = trial->is_control,
        .leaves_heir = trial->overlaps,
        .trap = trial->debugged,
        .census = trial->census,
        .has_goldens = mix->golden && !trial->survey,
        .keeps_every_value = trial->keeps_every_value,
        .checkout_first = settings->checkout != NULL,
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
        .audit = service && !mix->test ? (struct audit_settings){0} : trial->audit,
        .fill = service ? (struct fill_settings){0} : trial->fill,
        .race = trial_race_task(trial) && !service ? trial->race : (struct race_settings){0},
        .order_length = (uint32_t)trial->order_length,
    };
    memcpy(instructions.case_order, trial->order, sizeof instructions.case_order);
    g_strlcpy(instructions.workload,
              mix->workload ? mix->workload
              : mix->test   ? mix->test
                            : "",
              sizeof instructions.workload);
    g_autofree char *path = path_join(folder, INSTRUCTIONS_FILE);
    return file_write(path, &instructions, sizeof instructions, err);
}

bool orders_write_params(const struct strings *cases, const char *folder, struct error *err)
{
    g_autofree char *path = path_join(folder, PARAMS_FILE), *joined = g_strjoinv(",", cases->items);
    g_autofree char *list = g_strdup_printf("[%s]", joined);
    return file_write(path, list, strlen(list), err);
}
