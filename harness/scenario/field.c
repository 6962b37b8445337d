#include "scenario/field.h"

#include "scenario/params.h"
#include "scenario/value.h"
#include "util/files.h"

/* One key of one scenario. */
struct field {
    const struct key *key;
    const char *name;
    void *member;
    struct error *err;
};

/* Into a member that is an enum or a whole number, of either width. */
static bool store(const struct field *field, uint64_t value)
{
    if (field->key->size == sizeof(uint32_t))
        *(uint32_t *)field->member = (uint32_t)value;
    else
        *(uint64_t *)field->member = value;
    return true;
}

static bool read_count(const struct field *field, const struct node *node)
{
    int64_t count = 0, least = field->key->least, most = field->key->most;
    if (!value_parse_count(node->text, &count, field->err))
        return node_blame(node, field->name);
    if (count > most)
        return node_fail(node, "%s is %" PRId64 "; the limit is %" PRId64, field->name, count, most);
    if (count < least)
        return node_fail(node, "%s is %" PRId64 "; it must be at least %" PRId64, field->name, count, least);
    return store(field, (uint64_t)count);
}

static bool read_choice(const struct field *field, const struct node *node)
{
    if (field->key->type == KEY_CHURN && g_ascii_isdigit(node->text[0]))
        return node_fail(node, "churn names an allocator (python, malloc or both); the number of churn "
                               "threads goes under \"threads\"");
    int choice = node_choose(node, "value", field->name, field->key->words);
    return choice >= 0 && store(field, (uint64_t)choice);
}

static bool read_size(const struct field *field, const struct node *node)
{
    uint64_t *bytes = field->member, least = (uint64_t)field->key->least;
    if (!value_parse_size(node->text, bytes, field->err))
        return node_blame(node, field->name);
    return *bytes >= least || node_fail(node, "%s is %s; it must be at least %s", field->name,
                                        text_bytes(*bytes).text, text_bytes(least).text);
}

static bool read_burst(const struct field *field, const struct node *node)
{
    if (g_ascii_strcasecmp(node->text, "forever") == 0)
        return store(field, BURST_FOREVER);
    if (!strpbrk(node->text, G_CSET_DIGITS))
        return node_fail(node, "%s must be a number or \"forever\", not \"%.60s\"", field->name, node->text);
    return read_count(field, node);
}

static bool read_site(const struct field *field, const struct node *node)
{
    const char *digits = node->text + (g_str_has_prefix(node->text, "0x") ? 2 : 0);
    if (strlen(digits) == 16 && strspn(digits, HEX_DIGITS) == 16)
        return store(field, strtoull(digits, NULL, 16));
    return node_fail(node, "%s must be the 16 hex digits that a sweep reported, not \"%.60s\"", field->name,
                     node->text);
}

static bool require_text(const struct field *field, const struct node *node)
{
    return node_require(node, NODE_SCALAR, field->name) &&
           (node->text[0] || node_fail(node, "%s is empty", field->name));
}

static bool read_text(const struct field *field, const struct node *node)
{
    char **text = field->member;
    g_free(*text);
    *text = g_strdup(node->text);
    return require_text(field, node);
}

/* Resolves as much of an absolute path as exists: a golden's folder may not have been made yet. */
static char *path_settle(const char *path)
{
    g_autofree char *known = path_folder(path);
    for (char *slash; known[1] && !path_is_folder(known) && (slash = strrchr(known, '/'));)
        slash[slash == known] = '\0';
    g_autofree char *inside = g_strdup_printf("%s/", known), *real = path_absolute(inside);
    g_autofree char *joined = path_join(real, path + strlen(known) + strspn(path + strlen(known), "/"));
    char *settled = path_absolute(joined);
    for (size_t length = strlen(settled); length > 1 && settled[length - 1] == '/'; length--)
        settled[length - 1] = '\0';
    return settled;
}

static char *path_resolve(const struct node *node)
{
    const char *home = getenv("HOME"), *text = node->text;
    bool in_home = home && home[0] == '/' && g_str_has_prefix(text, "~/");
    g_autofree char *joined = in_home ? path_join(home, text + 2) : path_join(node->document->folder, text);
    return path_settle(joined);
}

static bool read_path(const struct field *field, const struct node *node)
{
    *(char **)field->member = path_resolve(node);
    return require_text(field, node);
}

static bool check_workload(const struct node *node, const char *path)
{
    if (path_is_folder(path))
        return node_fail(node, "the workload %s is a folder, not a Python file", path);
    if (path_exists(path))
        return true;
    g_autofree char *folder = path_folder(path);
    AUTO(strings) names = folder_list(folder), scripts = {0};
    list_foreach (name, names)
        if (g_str_has_suffix(name, ".py") && !text_equals(name, path_name(path)))
            strings_add(&scripts, name);
    const char *likely = value_suggest(path_name(path), WORDS_OF(scripts));
    if (likely)
        return node_fail(node, "the workload %s does not exist; did you mean \"%s\"?", path, likely);
    return node_fail(node, "the workload %s does not exist; %s", path,
                     strchr(node->text, '\\') ? "separate folders with /, not \\"
                                              : "paths are relative to the scenario file");
}

static bool read_names_or_paths(const struct field *field, const struct node *node)
{
    bool paths = field->key->type == KEY_PATHS;
    list_foreach (item, node_items(node)) {
        if (!require_text(field, item))
            return false;
        if (!paths && strpbrk(item->text, ", "))
            return node_fail(item, "%s: \"%.60s\" is not one name; write a list, as [a, b]", field->name,
                             item->text);
        if (!paths && strchr(item->text, '(') &&
            !g_regex_match_simple("^\\w+(\\.\\w+)+\\(\\)$", item->text, 0, 0))
            return node_fail(item,
                             "%s: \"%.60s\" is no call of a module's function with no arguments, as "
                             "torch.cuda.is_available() is",
                             field->name, item->text);
        list_add((struct strings *)field->member, paths ? path_resolve(item) : g_strdup(item->text));
    }
    return true;
}

static bool read_program(const struct node *node, bool is_command, struct strings *program)
{
    if (program->count)
        return node_fail(node, "a scenario has a program or a command, not both");
    if (node->type == NODE_SCALAR && strchr(node->text, ' '))
        return node_fail(node, is_command ? "command is a list of words, such as [uvicorn, \"app:app\"]"
                                          : "program is a list of arguments, such as [-m, pytest, tests]");
    list_foreach (item, node_items(node)) {
        if (!node_require(item, NODE_SCALAR, "an argument"))
            return false;
        /* With no `directory`, a script that lies beside the file is meant, wherever gilroy runs. */
        bool is_script = !program->count && (is_command ? strchr(item->text, '/') != NULL
                                                        : item->text[0] && item->text[0] != '-');
        g_autofree char *beside =
            is_script && !node_find(node->document->root, "directory") ? path_resolve(item) : NULL;
        strings_add(program, beside && path_exists(beside) ? beside : item->text);
    }
    return true;
}

static bool read_environment(const struct node *node, struct strings *variables)
{
    if (!node_require(node, NODE_MAPPING, "env"))
        return false;
    for (size_t i = 0; i < node->count; i++) {
        const char *name = node->keys[i]->text;
        if (!name[0] || strpbrk(name, "=:"))
            return node_fail(node->keys[i], "env: \"%.60s\" is not a variable's name; write NAME: value",
                             name);
        if (!node_require(node->values[i], NODE_SCALAR, name))
            return false;
        list_add(variables, g_strdup_printf("%s=%s", name, node->values[i]->text));
    }
    return true;
}

static bool read_order(const struct node *node, struct numbers *order)
{
    const struct node *params = node_find(node->document->root, "params");
    size_t cases = params ? node_items(params).count : MAX_CASES, count = node_items(node).count;
    if (!count || count > MAX_CASES)
        return node_fail(node, "order has %zu entries; it takes 1 to %d", count, MAX_CASES);
    list_foreach (item, node_items(node)) {
        int64_t number = 0;
        if (!node_require(item, NODE_SCALAR, "a case's number"))
            return false;
        if (!value_parse_count(item->text, &number, node->document->err))
            return node_blame(item, "order");
        if (number && (uint64_t)number >= cases)
            return node_fail(item, "order names case %" PRId64 "; cases count from 0 to %zu", number,
                             cases ? cases - 1 : 0);
        list_add(order, number);
    }
    return true;
}

/* Some tools give the distance, 1 - cosine. Taken as a similarity, that would pass nearly anything. */
static bool parse_cosine(const char *text, double *cosine, struct error *err)
{
    return value_parse_share(text, cosine, err) &&
           ((*cosine >= 0.5 && *cosine < 1) ||
            error_set(err,
                      "\"%.60s\" is not from 0.5 to just under 1; give the least similarity, such as 0.999",
                      text));
}

static bool parse_top_k(const char *text, double *k, struct error *err)
{
    int64_t count = 0;
    bool parsed = value_parse_count(text, &count, err);
    *k = (double)count;
    return parsed && (count > 0 || error_set(err, "it must be 1 or more"));
}

static bool parse_psnr(const char *text, double *decibels, struct error *err)
{
    g_autofree char *number = g_strdup(text);
    size_t length = strlen(number);
    if (length > 2 && g_ascii_strcasecmp(number + length - 2, "dB") == 0)
        number[length - 2] = 0;
    return value_parse_number(g_strchomp(number), decibels, err) &&
           (*decibels >= 1 ||
            error_set(err, "\"%.60s\" is under 1; give the least in decibels, such as 40", text));
}

static bool read_bound(const struct node *key, const struct node *value, const char *output,
                       struct scenario *scenario)
{
    static const char *const names[] = {"atol", "rtol", "share", "window", "cosine", "top_k", "psnr", NULL};
    static bool (*const parsers[])(const char *, double *, struct error *) = {
        value_parse_number, value_parse_number, value_parse_share, value_parse_share,
        parse_cosine,       parse_top_k,        parse_psnr};
    int chosen = node_choose(key, "key", "tolerance", names);
    if (chosen < 0 || !node_require(value, NODE_SCALAR, key->text))
        return false;
    if (text_equals(output, ALL_OUTPUTS) && scenario_bound(scenario, output, key->text) >= 0)
        return node_fail(key, "%s is given twice for all outputs", key->text);
    struct bound *bound = list_add(&scenario->tolerance, NEW(bound, output, key->text, 0));
    return parsers[chosen](value->text, &bound->value, key->document->err) || node_blame(value, key->text);
}

static bool read_tolerance(const struct node *node, struct scenario *scenario)
{
    if (node->type != NODE_MAPPING)
        return node_fail(node, "tolerance is a mapping, such as {atol: 0.01} or {image: {atol: 0.01}}");
    if (!node->count)
        list_add(&scenario->tolerance, NEW(bound, .output = NULL));
    for (size_t i = 0; i < node->count; i++) {
        const struct node *key = node->keys[i], *value = node->values[i];
        if (value->type != NODE_MAPPING) {
            if (!read_bound(key, value, ALL_OUTPUTS, scenario))
                return false;
            continue;
        }
        if (!node_require_utf8(key, "tolerance"))
            return false;
        if (!value->count)
            list_add(&scenario->tolerance, NEW(bound, .output = key->text));
        for (size_t j = 0; j < value->count; j++)
            if (!read_bound(value->keys[j], value->values[j], key->text, scenario))
                return false;
    }
    return true;
}

static bool read_kinds(const struct node *node, struct expectation *expectation)
{
    const char *names[KIND_COUNT + 1] = {0};
    for (size_t i = 0; i < KIND_COUNT; i++)
        names[i] = finding_kinds[i].name;
    list_foreach (item, node_items(node)) {
        int kind = node_choose(item, "kind", NULL, names);
        if (kind < 0)
            return false;
        strings_add_once(&expectation->kind, "%s", names[kind]);
    }
    return expectation->kind.count || node_fail(node, "the list of kinds is empty");
}

static bool read_expectation(const struct node *node, struct expectation *expectation)
{
    const char **texts[] = {NULL, &expectation->culprit, &expectation->module, &expectation->title};
    if (node->type != NODE_MAPPING)
        return node_fail(node,
                         "expect mixes kinds (any of them) with mappings (all of them); write {kind: ...}");
    for (size_t i = 0; i < node->count; i++) {
        const struct node *key = node->keys[i], *value = node->values[i];
        int choice = node_choose(key, "key", "expect", WORDS("kind", "culprit", "module", "title"));
        if (choice < 0)
            return false;
        if (node_is_null(value))
            continue;
        if (!(texts[choice] ? node_require(value, NODE_SCALAR, key->text) : read_kinds(value, expectation)))
            return false;
        if (texts[choice])
            text_set(texts[choice], value->text);
        strings_add(&expectation->keys, key->text);
    }
    return expectation->keys.count ||
           node_fail(node, "an expectation needs a kind, culprit, module or title");
}

static bool read_kind_bits(const struct node *node, uint32_t *bits)
{
    AUTO_OBJECT struct expectation *listed = object_new(&expectation_shape, NULL);
    if ((node->type == NODE_SCALAR || node->count) && !read_kinds(node, listed))
        return false;
    for (size_t kind = 0; kind < KIND_COUNT; kind++)
        *bits |= (uint32_t)strings_contain(&listed->kind, finding_kinds[kind].name) << kind;
    return true;
}

static bool read_provoke(const struct node *node, uint32_t *bits)
{
    AUTO(strings) names = {0};
    for (enum way way = WAY_NONE + 1; way < WAY_COUNT; way++)
        strings_add_once(&names, "%s", ways[way].provocation);
    for (enum way way = WAY_NONE + 1; way < WAY_COUNT; way++)
        strings_add_once(&names, "%s", ways[way].name);
    list_foreach (item, node_items(node)) {
        int choice = node_choose(item, "provocation", NULL, WORDS_OF(names));
        if (choice < 0)
            return false;
        *bits |= ways_named(names.items[choice]);
    }
    return true;
}

static bool read_expect(const struct node *node, struct expectations *list)
{
    if (node->type != NODE_SCALAR && !node->count)
        return true;
    bool any_mapping = false;
    list_foreach (item, node_items(node))
        any_mapping |= item->type == NODE_MAPPING;
    if (!any_mapping)
        return read_kinds(node, list_add(list, object_new(&expectation_shape, NULL)));
    list_foreach (item, node_items(node))
        if (!read_expectation(item, list_add(list, object_new(&expectation_shape, NULL))))
            return false;
    return true;
}

bool field_read(struct scenario *scenario, const struct key *key, const char *name, const struct node *node)
{
    struct field field = {key, name, G_STRUCT_MEMBER_P(scenario, key->offset), node->document->err};
    if (key->type < KEY_NAMES && !node_require(node, NODE_SCALAR, name))
        return false;
    switch (key->type) {
    case KEY_FLAG:
        return value_parse_flag(node->text, field.member, field.err) || node_blame(node, name);
    case KEY_COUNT:
        return read_count(&field, node);
    case KEY_CHOICE:
    case KEY_CHURN:
        return read_choice(&field, node);
    case KEY_DURATION:
        if (!value_parse_duration(node->text, field.member, field.err))
            return node_blame(node, name);
        return *(double *)field.member > 0 ||
               node_fail(node, "%s is zero; leave it out to let gilroy choose", name);
    case KEY_SIZE:
        return read_size(&field, node);
    case KEY_MIN_SIZE:
        scenario->oom.has_min_size = true;
        return read_size(&field, node);
    case KEY_SHARE:
        return value_parse_share(node->text, field.member, field.err) || node_blame(node, name);
    case KEY_BURST:
        return read_burst(&field, node);
    case KEY_SITE:
        return read_site(&field, node);
    case KEY_TEXT:
        return read_text(&field, node);
    case KEY_LIBRARY:
        return g_strlcpy(field.member, node->text, key->size) < key->size ||
               node_fail(node, "%s is too long; the limit is %zu bytes", name, key->size - 1);
    case KEY_PATH:
        return read_path(&field, node);
    case KEY_WORKLOAD:
        return read_path(&field, node) && check_workload(node, scenario->workload);
    case KEY_PYTHON:
        return read_path(&field, node) &&
               (strchr(node->text, '/') || path_exists(scenario->python) || read_text(&field, node));
    case KEY_NAMES:
    case KEY_PATHS:
        return read_names_or_paths(&field, node);
    case KEY_PROGRAM:
    case KEY_COMMAND:
        scenario->is_command = key->type == KEY_COMMAND;
        return read_program(node, scenario->is_command, field.member);
    case KEY_ENVIRONMENT:
        return read_environment(node, field.member);
    case KEY_PARAMS:
        return params_read(node, field.member);
    case KEY_ORDER:
        return read_order(node, field.member);
    case KEY_TOLERANCE:
        return read_tolerance(node, scenario);
    case KEY_EXPECT:
        return read_expect(node, field.member);
    case KEY_KINDS:
        return read_kind_bits(node, field.member);
    case KEY_PROVOKE:
        return read_provoke(node, field.member);
    }
    return false;
}
