/* outputs.c: a case's outputs, bit for bit, as a finding keeps them. */
#include <stdlib.h>

#include "compare/stored.h"
#include "util/files.h"

#define INDEX_FILE "outputs.json"

enum { OUTPUTS_FORMAT = 1 };

void case_outputs_free(struct case_outputs *outputs)
{
    for (size_t i = 0; i < outputs->count; i++) {
        free(outputs->outputs[i].name);
        tensor_free(&outputs->outputs[i].tensor);
    }
    free(outputs->outputs);
    json_decref(outputs->params);
    json_decref(outputs->attributes);
    *outputs = (struct case_outputs){0};
}

bool case_outputs_save(const char *folder, const struct case_outputs *outputs, struct error *err)
{
    /* As text, because json_write rounds floats, and a case's folder depends on every digit. */
    char *params = json_dumps(outputs->params, JSON_REAL_PRECISION(17));
    json_t *index =
        json_pack("{si ss s{}}", "format", OUTPUTS_FORMAT, "params", params ? params : "{}", "outputs");
    json_object_set_new(index, "attributes",
                        outputs->attributes ? json_deep_copy(outputs->attributes) : json_object());
    bool ok = folder_make(folder, err);
    for (size_t i = 0; ok && i < outputs->count; i++) {
        json_t *entry = stored_save(folder, &outputs->outputs[i], false, err);
        char *key = stored_key(outputs->outputs[i].name);
        ok = entry;
        json_object_set_new(entry, "exact", json_boolean(outputs->outputs[i].exact));
        json_object_set_new(json_table(index, "outputs"), key, entry);
        free(key);
    }
    char *path = path_join(folder, INDEX_FILE);
    ok = ok && json_write(path, index, err);
    free(path);
    free(params);
    json_decref(index);
    return ok;
}

static bool load_indexed(const char *folder, json_t *index, struct case_outputs *outputs, struct error *err)
{
    json_t *entries = json_table(index, "outputs"), *entry;
    const char *name;
    outputs->params = json_loads(json_get_text(index, "params"), 0, NULL);
    outputs->attributes = json_incref(json_table(index, "attributes"));
    outputs->outputs = xcalloc(json_object_size(entries), sizeof *outputs->outputs);
    if (!json_is_object(outputs->params))
        return error_set(err, "%s/" INDEX_FILE ": \"params\" is not the text of a JSON object", folder);
    json_object_foreach (entries, name, entry) {
        struct named_tensor *output = &outputs->outputs[outputs->count++];
        double rounding = 0;
        output->name = g_strdup(name);
        output->exact = json_get_flag(entry, "exact");
        if (!stored_load(folder, entry, &output->tensor, &rounding, err))
            return false;
    }
    return true;
}

bool case_outputs_load(const char *folder, struct case_outputs *outputs, struct error *err)
{
    char *path = path_join(folder, INDEX_FILE);
    json_t *index = json_read_versioned(path, OUTPUTS_FORMAT, err);
    *outputs = (struct case_outputs){0};
    bool ok = index && load_indexed(folder, index, outputs, err);
    if (!ok)
        case_outputs_free(outputs);
    json_decref(index);
    free(path);
    return ok;
}
