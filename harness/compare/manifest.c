#include "compare/manifest.h"

#include "compare/case.h"
#include "util/files.h"
#include "util/object_json.h"

#define OUTPUTS_MANIFEST "outputs.json"

enum { GOLDEN_FORMAT = 1, OUTPUTS_FORMAT = 1 };

void manifest_free(struct manifest *manifest)
{
    objects_free(&manifest->outputs);
    objects_free(&manifest->operators);
}

/* An object's first member is its name, which is stored as its key. */
static void *read_named(const struct shape *shape, const char *name, const json_t *json)
{
    void *object = json_is_object(json) ? object_from_json(shape, json) : object_new(shape, NULL);
    text_set(object, name);
    return object;
}

static void read_contents(const json_t *json, const char *only, struct manifest *manifest)
{
    json_auto_t *wanted = json_text(only);
    const char *name = json_string_value(wanted), *key;
    json_t *outputs = json_object_get(json, "outputs"), *entry, *attribute;
    if (only && (entry = json_object_get(outputs, name)))
        list_add(&manifest->outputs, read_named(&stored_output_shape, name, entry));
    json_object_foreach (only ? NULL : outputs, name, entry)
        list_add(&manifest->outputs, read_named(&stored_output_shape, name, entry));
    json_object_foreach (json_object_get(json, "attributes"), name, entry) {
        if (only && !text_equals(name, json_string_value(wanted)))
            continue;
        struct operator_attributes *found =
            list_add(&manifest->operators, NEW(operator_attributes, .name = name));
        json_object_foreach (entry, key, attribute)
            list_add(&found->attributes, read_named(&attribute_shape, key, attribute));
    }
}

static void add_contents(json_t *json, const struct manifest *manifest)
{
    json_t *outputs = json_table(json, "outputs"), *operators = json_table(json, "attributes");
    list_foreach (output, manifest->outputs)
        json_object_set_new(outputs, output->name, object_to_json(output));
    list_foreach (each, manifest->operators) {
        json_t *attributes = json_table(operators, each->name);
        list_foreach (attribute, each->attributes)
            json_object_set_new(attributes, attribute->name, object_to_json(attribute));
    }
}

static json_t *provenance_to_json(const struct provenance *from)
{
    const struct environment *in = from->environment ? from->environment : &(struct environment){0};
    const char *const texts[][2] = {{"gilroy", GILROY_VERSION}, {"scenario", from->scenario},
                                    {"python", in->version},    {"machine", in->machine},
                                    {"libc", in->libc},         {"cpu", in->cpu},
                                    {"threads", in->threads}};
    json_t *json = json_object();
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if (texts[i][1] && *texts[i][1])
            json_object_set_new(json, texts[i][0], json_text(texts[i][1]));
    json_t *packages = json_table(json, "packages");
    list_foreach (package, in->packages)
        json_object_set_new(packages, package->name, json_text(package->version));
    return json;
}

struct parsed {
    char *text;
    json_t *json;
};

/* A nested result asks for its manifest once for each leaf, so a text that has not changed is parsed once. */
bool manifest_read_golden(const char *folder, const char *only, struct manifest *manifest, struct error *err)
{
    static GMutex lock;
    static GData *all;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) held = g_mutex_locker_new(&lock);
    g_autofree char *path = path_join(folder, GOLDEN_MANIFEST);
    g_autofree char *text = file_read(path, MAX_JSON_BYTES, NULL, IGNORED);
    struct parsed *last = g_datalist_get_data(&all, path);
    if (!last)
        g_datalist_set_data(&all, path, last = g_new0(struct parsed, 1));
    if (!last->json || !text || !text_equals(text, last->text)) {
        json_decref(last->json);
        g_free(last->text);
        *last = (struct parsed){g_steal_pointer(&text), json_read_versioned(path, GOLDEN_FORMAT, err)};
    }
    read_contents(last->json, only, manifest);
    return last->json != NULL;
}

struct environment *manifest_read_environment(const char *folder)
{
    g_autofree char *path = path_join(folder, GOLDEN_MANIFEST);
    json_auto_t *json = json_read(path, IGNORED), *fields = json_object();
    json_object_update(fields, json_object_get(json, "provenance"));
    json_object_set(fields, "version", json_object_get(fields, "python"));
    return object_from_json(&environment_shape, fields);
}

bool manifest_is_json(const char *folder)
{
    g_autofree char *path = path_join(folder, GOLDEN_MANIFEST);
    json_auto_t *json = json_read(path, IGNORED);
    return json != NULL;
}

bool manifest_write_golden(const char *folder, const struct manifest *manifest, const char *params,
                           const struct provenance *provenance, struct error *err)
{
    g_autofree char *path = path_join(folder, GOLDEN_MANIFEST);
    json_auto_t *json = json_pack("{si so so}", "format", GOLDEN_FORMAT, "params",
                                  json_loads(params ? params : "{}", 0, NULL), "provenance",
                                  provenance ? provenance_to_json(provenance) : json_object());
    add_contents(json, manifest);
    return folder_make(folder, err) && json_write(path, json, err);
}

bool manifest_read_outputs(const char *folder, struct manifest *manifest, char **params, struct error *err)
{
    g_autofree char *path = path_join(folder, OUTPUTS_MANIFEST);
    json_auto_t *json = json_read_versioned(path, OUTPUTS_FORMAT, err);
    json_auto_t *values = json_loads(json_get_text(json, "params"), 0, NULL);
    *params = g_strdup(json_get_text(json, "params"));
    read_contents(json, NULL, manifest);
    return json && (json_is_object(values) ||
                    error_set(err, "%s: \"params\" is not the text of a JSON object", path));
}

bool manifest_write_outputs(const char *folder, const struct manifest *manifest, const char *params,
                            struct error *err)
{
    /* As text, because json_write rounds floats, and a case's folder depends on every digit. */
    g_autofree char *text = case_normalise(params ? params : "{}", 0),
                    *path = path_join(folder, OUTPUTS_MANIFEST);
    json_auto_t *json = json_pack("{si ss}", "format", OUTPUTS_FORMAT, "params", text);
    add_contents(json, manifest);
    list_foreach (output, manifest->outputs)
        json_object_set(json_table(json_table(json, "outputs"), output->name), "exact",
                        json_boolean(output->exact));
    return json_write(path, json, err);
}
