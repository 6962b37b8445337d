/* keeper.c: the hidden command through which gilroy starts its own helpers. */
#include <unistd.h>

#include "cli/command.h"
#include "process/keeper.h"

static int keeper(int argc, char **argv)
{
    const char *job = argc > 2 ? argv[1] : "";
    bool debugger = strcmp(job, "debugger") == 0;
    if (strcmp(job, "clean-up") == 0)
        return keeper_clean_up(argv + 2);
    if (strcmp(job, "exec") == 0)
        return keeper_exec(argv + 2);
    if (argc < 4 || (!debugger && strcmp(job, "trial") != 0))
        return command_fail(EXIT_USAGE, "the keeper is for gilroy's own use");
    if (chdir(argv[2]) != 0)
        return command_fail(EXIT_UNTESTED, "cannot enter %s", argv[2]);
    return keeper_keep(argv + 3, debugger);
}

const struct command keeper_command = {.name = "keeper", .run = keeper};
