/* command.h: the option parser and help that all commands share. Each is one file, and one row in main.c. */
#ifndef GILROY_CLI_COMMAND_H
#define GILROY_CLI_COMMAND_H

#include "results/verdict.h"
#include "util/text.h"

enum option_type {
    OPTION_FLAG,     /* bool */
    OPTION_TEXT,     /* const char * */
    OPTION_TEXTS,    /* struct strings, which the caller frees: the option may be repeated */
    OPTION_COUNT,    /* int64_t, at least 1 */
    OPTION_SEED,     /* int64_t, at least 0 */
    OPTION_DURATION, /* double */
};

/* A table of these ends with a zeroed row. */
struct option_row {
    const char *name; /* without the dashes */
    enum option_type type;
    size_t offset;        /* of the value, in the command's own struct */
    const char *argument; /* for the help: "DIR" */
    const char *help;
};

/* One use of a command. */
struct call {
    const struct command *command;
    struct strings arguments;           /* borrowed: all that follows the command's name */
    struct strings words, after_dashes; /* what is left when command_parse has taken out the options */
    int status;                         /* to exit with; a command that fails and leaves it 0 was misused */
};
void call_free(struct call *call);

struct command {
    const char *name;
    const char *summary; /* NULL hides it */
    const char *usage;   /* one form a line, each starting "gilroy" */
    const struct option_row *options;
    bool (*run)(struct call *call, struct error *err); /* main prints the error */
};

/* Fills `values`, or with NULL only checks them. Prints the help and exits for --help; prints the cause and
 * exits with 2 for a bad option. */
void command_parse(struct call *call, void *values);
/* Whether `word` is --NAME or --NAME=VALUE. */
bool command_is_option(const char *word, const char *name);
/* Prints "gilroy: MESSAGE" on standard error and returns `status`. */
int command_fail(int status, const char *format, ...) PRINTF_LIKE(2);

/* `given` if it is not negative, else a fresh seed. */
uint64_t command_seed(int64_t given);

extern const struct command run_command, replay_command, bisect_command, golden_command, merge_command,
    report_command, history_command, slurm_command, inspect_command, demo_command, doctor_command,
    keeper_command;

#endif
