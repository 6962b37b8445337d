#include "scenario/params.h"

#include "protocol/settings.h"
#include "scenario/value.h"
#include "util/json.h"

static json_t *convert_scalar(const struct node *node)
{
    struct scalar scalar = {.type = SCALAR_TEXT};
    if (!node_require_utf8(node, "params"))
        return NULL;
    if (node->plain && !value_resolve(node->text, &scalar, node->document->err)) {
        node_blame(node, "params");
        return NULL;
    }
    switch (scalar.type) {
    case SCALAR_NULL:
        return json_null();
    case SCALAR_FLAG:
        return json_boolean(scalar.flag);
    case SCALAR_INTEGER:
        return node->real ? json_real((double)scalar.integer) : json_integer(scalar.integer);
    case SCALAR_REAL:
        return json_real(scalar.real);
    default:
        return json_string(node->text);
    }
}

static bool check_parameter(const struct node *key, const struct node *value)
{
    if (key->plain && strchr(key->text, ':') && node_is_null(value))
        return node_fail(key, "\"%.60s\" has no value; put a space after the colon", key->text);
    return node_require_utf8(key, "params");
}

static json_t *convert(const struct node *node)
{
    if (node->type == NODE_SCALAR)
        return convert_scalar(node);
    bool list = node->type == NODE_LIST;
    json_auto_t *whole = list ? json_array() : json_object();
    for (size_t i = 0; i < node->count; i++) {
        if (!list && !check_parameter(node->keys[i], node->values[i]))
            return NULL;
        json_t *part = convert(node->values[i]);
        if (list ? json_array_append_new(whole, part) : json_object_set_new(whole, node->keys[i]->text, part))
            return NULL;
    }
    return json_incref(whole);
}

bool params_read(const struct node *node, struct strings *cases)
{
    struct nodes items = node_items(node);
    if (items.count > MAX_CASES)
        return node_fail(node, "params has %zu cases; the limit is %d", items.count, MAX_CASES);
    if (!items.count)
        strings_add(cases, "{}");
    list_foreach (item, items) {
        json_auto_t *json = node_require(item, NODE_MAPPING, "a case of params") ? convert(item) : NULL;
        if (!json)
            return false;
        if (!list_add(cases, json_dumps(json, JSON_REAL_PRECISION(17))))
            return node_fail(item, "out of memory");
    }
    return true;
}
