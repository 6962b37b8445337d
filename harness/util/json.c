#include "util/json.h"

#include "protocol/limits.h"
#include "util/files.h"

const char *json_get_text(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

int64_t json_get_integer(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

json_t *json_text(const char *bytes)
{
    if (!bytes)
        return json_null();
    g_autofree char *valid = text_valid_utf8(bytes, strlen(bytes));
    return json_string(valid);
}

json_t *json_textf(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *bytes = g_strdup_vprintf(format, args);
    va_end(args);
    return json_text(bytes);
}

json_t *json_table(json_t *object, const char *key)
{
    if (!json_is_object(json_object_get(object, key)))
        json_object_set_new(object, key, json_object());
    return json_object_get(object, key);
}

json_t *json_read(const char *path, struct error *err)
{
    size_t size = 0;
    g_autofree char *text = file_read(path, MAX_JSON_BYTES, &size, err);
    if (!text)
        return NULL;
    size_t mark = g_str_has_prefix(text, "\xef\xbb\xbf") ? 3 : 0;
    json_error_t problem;
    json_t *value = json_loadb(text + mark, size - mark, JSON_REJECT_DUPLICATES, &problem);
    if (!value)
        error_set(err, "%s:%d:%d: %s", path, problem.line, problem.column, problem.text);
    return value;
}

json_t *json_read_versioned(const char *path, int newest, struct error *err)
{
    json_t *value = json_read(path, err);
    int64_t format = json_get_integer(value, "format");
    if (!value || (format >= 1 && format <= newest))
        return value;
    if (format < 1)
        error_set(err, "%s: no \"format\" number, so gilroy did not write it", path);
    else
        error_set(err, "%s: format %" PRId64 " is newer than this gilroy reads (%d); upgrade gilroy", path,
                  format, newest);
    json_decref(value);
    return NULL;
}

bool json_write(const char *path, const json_t *value, struct error *err)
{
    g_autofree char *text = json_dumps(value, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
    if (!text)
        return error_set(err, "cannot write %s: out of memory", path);
    size_t length = strlen(text);
    text[length] = '\n';
    return file_write(path, text, length + 1, err);
}
