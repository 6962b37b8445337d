/* doctor.c: `gilroy doctor`. */
#include "cli/command.h"
#include "process/abilities.h"

static const struct option_row options[] = {
    {"python", OPTION_TEXT, 0, "PATH", "an interpreter, or an environment's folder (default: python3)"},
    {0},
};

static bool run_doctor(struct call *call, struct error *err)
{
    const char *given = "python3";
    command_parse(call, &given);
    if (call->words.count || call->after_dashes.count)
        return error_set(err, "doctor takes no target: %s", doctor_command.usage);
    AUTO(interpreter) python = {0};
    if (interpreter_open(&python, given, err) != INTERPRETER_USABLE)
        return false;
    for (const struct ability *ability = abilities; ability->name; ability++) {
        g_autoptr(GString) words = g_string_new("");
        bool works = ability->try(&python, words);
        g_auto(GStrv) lines = g_strsplit(words->str, "\n", -1);
        for (char **line = lines; *line; line++)
            printf("%-4s %-12s %s\n",
                   line != lines ? ""
                   : works       ? "yes"
                                 : "no",
                   line == lines ? ability->name : "", *line);
        fflush(stdout);
        if (!works && ability->is_needed)
            call->status = EXIT_UNTESTED;
    }
    return true;
}

const struct command doctor_command = {
    .name = "doctor",
    .summary = "Say what works on this machine, and how to enable the rest.",
    .usage = "gilroy doctor [--python PATH]",
    .options = options,
    .run = run_doctor,
};
