/* keeper.c: the hidden command through which gilroy starts its own helpers. */
#include <unistd.h>

#include "cli/command.h"
#include "process/gpu.h"
#include "process/keeper.h"

static bool keeper(struct call *call, struct error *err)
{
    char **words = call->arguments.items;
    const char *job = call->arguments.count > 1 ? words[0] : "";
    if (text_equals(job, "clean-up"))
        call->status = keeper_clean_up(words + 1);
    else if (text_equals(job, "exec"))
        call->status = keeper_exec(words + 1);
    else if (text_equals(job, "ask") && text_equals(words[1], "gpu"))
        call->status = gpu_answer();
    else if (call->arguments.count < 3 || !g_strv_contains(WORDS("trial", "debugger"), job))
        return error_set(err, "the keeper is for gilroy's own use");
    else if (chdir(words[1]) != 0)
        call->status = command_fail(EXIT_UNTESTED, "cannot enter %s", words[1]);
    else
        call->status = keeper_keep(words + 2, text_equals(job, "debugger"));
    return true;
}

const struct command keeper_command = {.name = "keeper", .run = keeper};
