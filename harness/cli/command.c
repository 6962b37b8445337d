#include "cli/command.h"

#include <unistd.h>

#include "scenario/value.h"
#include "util/clock.h"
#include "util/seeds.h"

int command_fail(int status, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *message = g_strdup_vprintf(format, args);
    va_end(args);
    fflush(stdout);
    fprintf(stderr, "gilroy: %s\n", message);
    return status;
}

uint64_t command_seed(int64_t given)
{
    if (given >= 0)
        return (uint64_t)given;
    return hash_mix((uint64_t)(clock_seconds() * 1e9), (uint64_t)getpid()) % 1000000000;
}

static void print_help(const struct command *command)
{
    printf("%s\n\n%s\n", command->usage, command->summary);
    for (const struct option_row *row = command->options; row && row->name; row++) {
        g_autofree char *form = g_strdup_printf("--%s %s", row->name, row->argument ? row->argument : "");
        printf("%s  %-20s %s\n", row == command->options ? "\n" : "", form, row->help);
    }
}

static bool store(const struct option_row *row, const char *text, void *values, struct error *err)
{
    max_align_t unused;
    void *value = values ? (char *)values + row->offset : (char *)&unused;
    switch (row->type) {
    case OPTION_FLAG:
        *(bool *)value = true;
        return !text || error_set(err, "takes no value");
    case OPTION_TEXT:
    case OPTION_TEXTS:
        if (row->type == OPTION_TEXT)
            *(const char **)value = text;
        else if (values)
            strings_add(value, text);
        return text[0] || error_set(err, "the value is empty");
    case OPTION_COUNT:
        return value_parse_count(text, value, err) &&
               (*(int64_t *)value > 0 || error_set(err, "must be at least 1"));
    case OPTION_SEED:
        return value_parse_count(text, value, err);
    case OPTION_DURATION:
        return value_parse_duration(text, value, err) &&
               (*(double *)value > 0 || error_set(err, "must be more than 0"));
    }
    return false;
}

bool command_is_option(const char *word, const char *name)
{
    return g_str_has_prefix(word, "--") && g_str_has_prefix(word + 2, name) &&
           strcspn(word + 2, "=") == strlen(name);
}

static const struct option_row *find_option(const struct command *command, const char *word)
{
    for (const struct option_row *row = command->options; row && row->name; row++)
        if (command_is_option(word, row->name))
            return row;
    int length = (int)strcspn(word, "=");
    exit(command_fail(EXIT_USAGE, "unknown option %.*s; see gilroy %s --help", length, word, command->name));
}

/* `earlier` has the last value of each option so far. */
static void warn_if_repeated(GHashTable *earlier, const struct option_row *row, const char *text)
{
    const char *before = g_hash_table_lookup(earlier, row);
    if (before && row->type != OPTION_TEXTS && !text_equals(before, text))
        fprintf(stderr, "gilroy: warning: --%s takes one value, so \"%s\" replaces \"%s\"\n", row->name, text,
                before);
    g_hash_table_insert(earlier, (void *)row, (char *)text);
}

void command_parse(struct call *call, void *values)
{
    g_autoptr(GHashTable) earlier = g_hash_table_new(NULL, NULL);
    for (const char *const *at = WORDS_OF(call->arguments); at && *at; at++) {
        const char *word = *at;
        if (text_equals(word, "--")) {
            strings_add_all(&call->after_dashes, at + 1);
            return;
        }
        if (text_equals(word, "--help") || text_equals(word, "-h")) {
            print_help(call->command);
            exit(EXIT_AS_EXPECTED);
        } else if (word[0] != '-') {
            strings_add(&call->words, word);
        } else {
            const struct option_row *row = find_option(call->command, word);
            const char *text = strchr(word, '=') ? strchr(word, '=') + 1 : NULL;
            if (!text && row->type != OPTION_FLAG && !(text = *++at))
                exit(command_fail(EXIT_USAGE, "--%s needs a value: %s", row->name, row->argument));
            struct error err;
            if (!store(row, text, values, &err))
                exit(command_fail(EXIT_USAGE, "--%s: %s", row->name, err.message));
            warn_if_repeated(earlier, row, text);
        }
    }
}

void call_free(struct call *call)
{
    strings_free(&call->words);
    strings_free(&call->after_dashes);
}
