/* main.c: picks the command. */
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "cli/command.h"

static const struct command *const commands[] = {
    &run_command,    &replay_command,  &inspect_command, &bisect_command, &golden_command, &merge_command,
    &report_command, &history_command, &slurm_command,   &demo_command,   &doctor_command, &keeper_command,
};

static int print_usage(FILE *out, int status)
{
    fputs("gilroy stresses native code under Python with threads and failed allocations, and names what "
          "breaks.\n\n"
          "usage: gilroy COMMAND [OPTIONS] ...\n\n",
          out);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (commands[i]->summary)
            fprintf(out, "  %-8s %.*s\n", commands[i]->name, (int)strcspn(commands[i]->summary, "\n"),
                    commands[i]->summary);
    fputs("\n`gilroy COMMAND --help` lists a command's options.\n", out);
    return status;
}

/* GLib would trap after this, which looks like a crash of gilroy's own. */
static void end_if_out_of_memory(const char *domain, GLogLevelFlags level, const char *message, void *data)
{
    if (text_has_any(message, WORDS("failed to allocate", "overflow allocating"))) {
        fputs("gilroy: out of memory\n", stderr);
        exit(EXIT_UNTESTED);
    }
    g_log_default_handler(domain, level, message, data);
}

static int execute(const struct command *command, struct strings arguments)
{
    AUTO(call) call = {command, .arguments = arguments};
    struct error err = {""};
    if (command->run(&call, &err))
        return call.status;
    return command_fail(call.status ? call.status : EXIT_USAGE, "%s", err.message);
}

int main(int argc, char **argv)
{
    g_log_set_handler("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL, end_if_out_of_memory, NULL);
    /* A closed standard descriptor would be taken by the next file that is opened. */
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0)
            return EXIT_UNTESTED;
    /* A reader that goes away must not cost the results. */
    signal(SIGPIPE, SIG_IGN);
    /* A limit on file size is then an error like a full disk's. */
    signal(SIGXFSZ, SIG_IGN);
    /* libdw would otherwise ask a server for debug files. */
    unsetenv("DEBUGINFOD_URLS");
    if (argc < 2)
        return print_usage(stderr, EXIT_USAGE);
    if (g_strv_contains(WORDS("--help", "-h", "help"), argv[1]))
        return print_usage(stdout, EXIT_AS_EXPECTED);
    if (strcmp(argv[1], "--version") == 0)
        return puts("gilroy " GILROY_VERSION) < 0;
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (strcmp(argv[1], commands[i]->name) == 0)
            return execute(commands[i], (struct strings){argv + 2, (size_t)argc - 2});
    return command_fail(EXIT_USAGE, "unknown command \"%s\"; see gilroy --help", argv[1]);
}
