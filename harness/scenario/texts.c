/* texts.c: the keys that hold text, paths, or lists of them. */
#include <stdlib.h>
#include <string.h>

#include "scenario/keys.h"
#include "scenario/value.h"
#include "util/files.h"

/* Resolves as much of an absolute path as exists: a golden's folder may not have been made yet. */
static char *path_settle(const char *path)
{
    char *known = path_folder(path);
    for (char *slash; known[1] && !path_is_folder(known) && (slash = strrchr(known, '/'));)
        slash[slash == known] = '\0';
    char *inside = g_strdup_printf("%s/", known), *real = path_absolute(inside);
    const char *rest = path + strlen(known) + strspn(path + strlen(known), "/");
    char *joined = path_join(real, rest), *settled = path_absolute(joined);
    for (size_t length = strlen(settled); length > 1 && settled[length - 1] == '/'; length--)
        settled[length - 1] = '\0';
    free(joined);
    free(real);
    free(inside);
    free(known);
    return settled;
}

static char *path_resolve(const struct field *field, const char *text)
{
    const char *home = getenv("HOME");
    bool in_home = home && home[0] == '/' && g_str_has_prefix(text, "~/");
    char *joined = in_home ? path_join(home, text + 2) : path_join(field->folder, text);
    char *absolute = path_settle(joined);
    free(joined);
    return absolute;
}

/* `marked` starts a relative path with "./" where it could be taken for a command or an option. */
static json_t *path_shorten(const struct field *field, const char *path, bool marked)
{
    size_t length = strlen(field->folder);
    if (strcmp(path, field->folder) == 0)
        return json_string(marked ? "./" : ".");
    if (!g_str_has_prefix(path, field->folder) || path[length] != '/')
        return json_string_nocheck(path);
    const char *inside = path + length + strspn(path + length, "/");
    char *text = g_strdup_printf("%s%s", marked || *inside == '~' || !*inside ? "./" : "", inside);
    json_t *value = json_string_nocheck(text);
    free(text);
    return value;
}

static bool require_text(const struct field *field, const struct node *node)
{
    return document_require(field->document, node, NODE_SCALAR, field->name) &&
           (node->text[0] || document_fail(field->document, node, "%s is empty", field->name));
}

static bool read_text(const struct field *field, const struct node *node)
{
    char **text = field->member;
    free(*text);
    *text = g_strdup(node->text);
    return require_text(field, node);
}

static json_t *write_text(const struct field *field)
{
    return json_string_nocheck(*(char **)field->member);
}

static bool read_library(const struct field *field, const struct node *node)
{
    size_t room = sizeof field->scenario->oom.library, length = strlen(node->text);
    if (length >= room)
        return document_fail(field->document, node, "%s is too long; the limit is %zu bytes", field->name,
                             room - 1);
    memcpy(field->member, node->text, length + 1);
    return true;
}

static json_t *write_library(const struct field *field)
{
    return json_string_nocheck(field->member);
}

static bool read_path(const struct field *field, const struct node *node)
{
    *(char **)field->member = path_resolve(field, node->text);
    return require_text(field, node);
}

static json_t *write_path(const struct field *field)
{
    const char *path = *(char **)field->member;
    return path ? path_shorten(field, path, false) : NULL;
}

static bool refuse_missing(const struct field *field, const struct node *node, const char *path)
{
    char *folder = path_folder(path);
    struct strings names = folder_list(folder);
    size_t scripts = 0;
    const char **words = xcalloc(names.count, sizeof *words);
    for (size_t i = 0; i < names.count; i++)
        if (g_str_has_suffix(names.items[i], ".py") && strcmp(names.items[i], path_name(path)) != 0)
            words[scripts++] = names.items[i];
    const char *likely = value_suggest(path_name(path), words, scripts);
    if (likely)
        document_fail(field->document, node, "the workload %s does not exist; did you mean \"%s\"?", path,
                      likely);
    else
        document_fail(field->document, node, "the workload %s does not exist; %s", path,
                      strchr(node->text, '\\') ? "separate folders with /, not \\"
                                               : "paths are relative to the scenario file");
    free(words);
    strings_free(&names);
    free(folder);
    return false;
}

static bool read_workload(const struct field *field, const struct node *node)
{
    if (!read_path(field, node))
        return false;
    const char *path = field->scenario->workload;
    if (path_is_folder(path))
        return document_fail(field->document, node, "the workload %s is a folder, not a Python file", path);
    return path_exists(path) || refuse_missing(field, node, path);
}

static bool read_python(const struct field *field, const struct node *node)
{
    if (!read_path(field, node))
        return false;
    return strchr(node->text, '/') || path_exists(field->scenario->python) || read_text(field, node);
}

static json_t *write_python(const struct field *field)
{
    return field->scenario->python ? path_shorten(field, field->scenario->python, true) : NULL;
}

static bool read_texts(const struct field *field, const struct node *node)
{
    for (size_t i = 0; i < node_item_count(node); i++) {
        const struct node *item = node_item(node, i);
        if (!require_text(field, item))
            return false;
        if (strpbrk(item->text, ", "))
            return document_fail(field->document, item,
                                 "%s: \"%.60s\" is not one name; write a list, as [a, b]", field->name,
                                 item->text);
        strings_add(field->member, item->text);
    }
    return true;
}

static json_t *write_texts(const struct field *field)
{
    const struct strings *texts = field->member;
    json_t *list = json_array();
    for (size_t i = 0; i < texts->count; i++)
        json_array_append_new(list, json_string_nocheck(texts->items[i]));
    return list;
}

static bool read_paths(const struct field *field, const struct node *node)
{
    for (size_t i = 0; i < node_item_count(node); i++) {
        if (!require_text(field, node_item(node, i)))
            return false;
        list_add((struct strings *)field->member, path_resolve(field, node_item(node, i)->text));
    }
    return true;
}

static json_t *write_paths(const struct field *field)
{
    const struct strings *paths = field->member;
    json_t *list = json_array();
    for (size_t i = 0; i < paths->count; i++)
        json_array_append_new(list, path_shorten(field, paths->items[i], false));
    return list;
}

/* With no `directory`, a script that lies beside the file is meant, wherever gilroy runs. */
static char *script_resolve(const struct field *field, const char *script)
{
    char *path = path_resolve(field, script);
    if (!node_find(field->document->root, "directory") && script[0] && script[0] != '-' && path_exists(path))
        return path;
    free(path);
    return g_strdup(script);
}

static bool read_program(const struct field *field, const struct node *node)
{
    if (node->type == NODE_SCALAR && strchr(node->text, ' '))
        return document_fail(field->document, node,
                             "program is a list of arguments, such as [-m, pytest, tests]");
    for (size_t i = 0; i < node_item_count(node); i++) {
        const struct node *item = node_item(node, i);
        if (!document_require(field->document, item, NODE_SCALAR, "an argument"))
            return false;
        list_add((struct strings *)field->member,
                 i ? g_strdup(item->text) : script_resolve(field, item->text));
    }
    return true;
}

static json_t *write_program(const struct field *field)
{
    const struct scenario *scenario = field->scenario;
    json_t *list = write_texts(field);
    if (scenario->program.count && !scenario->directory && path_exists(scenario->program.items[0]))
        json_array_set_new(list, 0, path_shorten(field, scenario->program.items[0], true));
    return list;
}

static bool read_environment(const struct field *field, const struct node *node)
{
    if (!document_require(field->document, node, NODE_MAPPING, field->name))
        return false;
    for (size_t i = 0; i < node->count; i++) {
        const char *name = node->keys[i]->text;
        if (!name[0] || strpbrk(name, "=:"))
            return document_fail(field->document, node->keys[i],
                                 "env: \"%.60s\" is not a variable's name; write NAME: value", name);
        if (!document_require(field->document, node->values[i], NODE_SCALAR, name))
            return false;
        list_add((struct strings *)field->member, g_strdup_printf("%s=%s", name, node->values[i]->text));
    }
    return true;
}

static json_t *write_environment(const struct field *field)
{
    const struct strings *variables = field->member;
    json_t *mapping = json_object();
    for (size_t i = 0; i < variables->count; i++) {
        char *name = g_strdup(variables->items[i]), *value = strchrnul(name, '=');
        if (*value)
            *value++ = '\0';
        json_object_set_new_nocheck(mapping, name, json_string_nocheck(value));
        free(name);
    }
    return mapping;
}

const struct key_type text_type = {read_text, write_text, .scalar = true};
const struct key_type library_type = {read_library, write_library, .scalar = true};
const struct key_type path_type = {read_path, write_path, .scalar = true};
const struct key_type workload_type = {read_workload, write_path, .scalar = true};
const struct key_type python_type = {read_python, write_python, .scalar = true};
const struct key_type texts_type = {read_texts, write_texts, .scalar = false};
const struct key_type paths_type = {read_paths, write_paths, .scalar = false};
const struct key_type program_type = {read_program, write_program, .scalar = false};
const struct key_type environment_type = {read_environment, write_environment, .scalar = false};
