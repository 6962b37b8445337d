/* load.c: reads a document by the table of keys, then checks the keys against each other. */
#include <stdlib.h>
#include <string.h>

#include "scenario/keys.h"
#include "scenario/value.h"
#include "util/files.h"

enum { MAX_SECTION_KEYS = 64 };

/* A key of the user's own may hold what aliases refer to, unless it looks like a misspelling of ours. */
static bool only_holds_anchors(const struct node *key, const struct node *value, const char *const *names,
                               size_t count)
{
    bool reused = value->reused;
    for (size_t i = 0; i < value->count; i++)
        reused |= value->values[i]->reused;
    return g_str_has_prefix(key->text, "x-") || (reused && !value_suggest(key->text, names, count));
}

static const char *section_holding(const char *name)
{
    for (const struct key *key = scenario_keys; key->name; key++)
        for (const struct key *inner = key->section; inner && inner->name; inner++)
            if (strcmp(inner->name, name) == 0)
                return key->name;
    return NULL;
}

static bool refuse_misplaced(const struct document *document, const struct node *key, const char *under)
{
    const char *home = section_holding(key->text);
    if (home)
        return document_fail(document, key, "\"%s\" belongs under \"%s\"; check its indentation", key->text,
                             home);
    for (const struct key *top = scenario_keys; under && top->name; top++)
        if (strcmp(top->name, key->text) == 0)
            return document_fail(document, key, "\"%s\" does not belong under \"%s\"; check its indentation",
                                 key->text, under);
    return false;
}

static bool read_section(struct field field, const struct node *mapping, const struct key *keys,
                         const char *under);

static bool read_key(struct field field, const struct node *value, const char *under)
{
    const struct key *key = field.key;
    if (node_is_null(value))
        return true;
    if (key->section)
        return read_section(field, value, key->section, key->name);
    char *name = g_strdup_printf("%s%s%s", under ? under : "", under ? "." : "", key->name);
    field.name = name;
    field.member = (char *)field.scenario + key->offset;
    bool ok = (!key->type->scalar || document_require(field.document, value, NODE_SCALAR, name)) &&
              key->type->read(&field, value);
    free(name);
    return ok;
}

static bool read_section(struct field field, const struct node *mapping, const struct key *keys,
                         const char *under)
{
    const char *names[MAX_SECTION_KEYS];
    size_t count = 0;
    for (; keys[count].name; count++)
        names[count] = keys[count].name;
    if (!document_require(field.document, mapping, NODE_MAPPING, under ? under : "a scenario"))
        return false;
    for (size_t i = 0; i < mapping->count; i++) {
        const struct node *key = mapping->keys[i], *value = mapping->values[i];
        size_t choice = 0;
        if (!under && only_holds_anchors(key, value, names, count))
            continue;
        if (!document_choose(field.document, key, "key", under, names, count, &choice))
            return refuse_misplaced(field.document, key, under);
        field.key = &keys[choice];
        if (!read_key(field, value, under))
            return false;
    }
    return true;
}

static const struct key *oom_keys(void)
{
    const struct key *key = scenario_keys;
    while (strcmp(key->name, "oom") != 0)
        key++;
    return key->section;
}

/* A key that belongs to one mode implies that mode. */
static bool settle_fault_mode(const struct document *document, struct scenario *scenario)
{
    const struct node *oom = node_find(document->root, "oom");
    struct fault_settings *settings = &scenario->oom;
    const char *decided_by = node_find(oom, "mode") ? "mode" : NULL;
    if (!oom)
        return true;
    for (const struct key *key = oom_keys(); key->name; key++) {
        const struct node *value = node_find(oom, key->name);
        if (!value || !key->mode || (key->mode == FAULT_SWEEP && !settings->every))
            continue;
        if (decided_by && settings->mode != key->mode)
            return document_fail(document, value, "oom.%s belongs to mode %s, but oom.%s chooses mode %s",
                                 key->name, fault_mode_names[key->mode], decided_by,
                                 fault_mode_names[settings->mode]);
        settings->mode = key->mode;
        decided_by = decided_by ? decided_by : key->name;
    }
    if (!decided_by)
        settings->mode = scenario->oom_threads ? FAULT_RANDOM : FAULT_SWEEP;
    if (settings->mode == FAULT_BUDGET && !node_find(oom, "budget"))
        return document_fail(document, node_find(oom, "mode"),
                             "mode budget needs a size, such as budget: 256MiB");
    if (settings->max_size && settings->min_size > settings->max_size)
        return document_fail(document, node_find(oom, "min_size"),
                             "oom.min_size is larger than oom.max_size");
    return true;
}

static bool check_subject(const struct document *document, const struct scenario *scenario)
{
    const struct node *root = document->root;
    if (!scenario->workload && !scenario->program.count)
        return document_fail(document, root, "a scenario needs \"workload: FILE.py\", or a \"program\"");
    if (scenario->workload && scenario->program.count)
        return document_fail(document, node_find(root, "program"),
                             "a scenario has a workload or a program, not both");
    if (scenario->workload && !scenario->inference_threads)
        return document_fail(document, node_find(node_find(root, "threads"), "inference"),
                             "threads.inference is 0, so nothing would call step()");
    return true;
}

struct scenario *scenario_parse(const char *path, const char *bytes, size_t size, struct error *err)
{
    char *stem = path_stem(path);
    struct scenario *scenario = scenario_new(stem);
    scenario->file = path_absolute(path);
    char *folder = path_folder(scenario->file);
    struct document document = {.path = path, .err = err};
    struct field field = {.scenario = scenario, .folder = folder, .document = &document};
    if (!document_parse(&document, bytes, size) || !read_section(field, document.root, scenario_keys, NULL) ||
        !check_subject(&document, scenario) || !settle_fault_mode(&document, scenario)) {
        scenario_free(scenario);
        scenario = NULL;
    }
    document_clear(&document);
    free(folder);
    free(stem);
    return scenario;
}

struct scenario *scenario_load(const char *path, struct error *err)
{
    size_t size = 0;
    char *bytes = file_read(path, MAX_DOCUMENT_BYTES, &size, err);
    struct scenario *scenario = bytes ? scenario_parse(path, bytes, size, err) : NULL;
    free(bytes);
    return scenario;
}
