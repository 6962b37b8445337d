/* tables.c: the keys that a scenario keeps as JSON: params, order, tolerance and expect. */
#include <string.h>

#include "scenario/encoding.h"
#include "scenario/keys.h"
#include "scenario/value.h"

static const char *const kind_names[] = {"gil-violation", "crash",    "deadlock", "hang",
                                         "oom",           "mismatch", "leak",     "exception"};
static const char *const expectation_keys[] = {"kind", "culprit", "module", "title"};
static const char *const tolerance_keys[] = {"atol", "rtol", "share", "window"};

static bool require_utf8(const struct field *field, const struct node *node)
{
    return encoding_is_utf8(node->text) ||
           document_fail(field->document, node, "%s takes UTF-8 text only", field->name);
}

static json_t *convert_scalar(const struct field *field, const struct node *node)
{
    struct error cause;
    if (!require_utf8(field, node))
        return NULL;
    json_t *value = node->plain ? value_resolve(node->text, &cause) : json_string(node->text);
    if (!value)
        field_fail(field, node, &cause);
    if (!node->real || !json_is_integer(value))
        return value;
    json_t *real = json_real(json_number_value(value));
    json_decref(value);
    return real;
}

static bool check_parameter(const struct field *field, const struct node *key, const struct node *value)
{
    if (key->plain && strchr(key->text, ':') && node_is_null(value))
        return document_fail(field->document, key, "\"%.60s\" has no value; put a space after the colon",
                             key->text);
    return require_utf8(field, key);
}

static json_t *convert(const struct field *field, const struct node *node)
{
    if (node->type == NODE_SCALAR)
        return convert_scalar(field, node);
    bool list = node->type == NODE_LIST;
    json_t *whole = list ? json_array() : json_object();
    for (size_t i = 0; i < node->count; i++) {
        bool named = list || check_parameter(field, node->keys[i], node->values[i]);
        json_t *part = named ? convert(field, node->values[i]) : NULL;
        if (!part) {
            json_decref(whole);
            return NULL;
        }
        if (list)
            json_array_append_new(whole, part);
        else
            json_object_set_new(whole, node->keys[i]->text, part);
    }
    return whole;
}

static bool read_params(const struct field *field, const struct node *node)
{
    json_t *cases = field->scenario->params = json_array();
    size_t count = node_item_count(node);
    if (count > MAX_CASES)
        return document_fail(field->document, node, "params has %zu cases; the limit is %d", count,
                             MAX_CASES);
    if (!count)
        json_array_append_new(cases, json_object());
    for (size_t i = 0; i < count; i++) {
        const struct node *item = node_item(node, i);
        if (!document_require(field->document, item, NODE_MAPPING, "a case of params") ||
            json_array_append_new(cases, convert(field, item)) != 0)
            return false;
    }
    return true;
}

static bool read_order(const struct field *field, const struct node *node)
{
    const struct node *params = node_find(field->document->root, "params");
    size_t cases = params ? node_item_count(params) : MAX_CASES, count = node_item_count(node);
    if (!count || count > MAX_CASES)
        return document_fail(field->document, node, "order has %zu entries; it takes 1 to %d", count,
                             MAX_CASES);
    json_t *order = field->scenario->order = json_array();
    for (size_t i = 0; i < count; i++) {
        const struct node *item = node_item(node, i);
        struct error cause;
        int64_t number = 0;
        if (!document_require(field->document, item, NODE_SCALAR, "a case's number"))
            return false;
        if (!value_parse_count(item->text, &number, &cause))
            return field_fail(field, item, &cause);
        if (number && (uint64_t)number >= cases)
            return document_fail(field->document, item, "order names case %lld; cases count from 0 to %zu",
                                 (long long)number, cases ? cases - 1 : 0);
        json_array_append_new(order, json_integer(number));
    }
    return true;
}

static bool read_bound(const struct field *field, const struct node *key, const struct node *value,
                       json_t *bounds)
{
    size_t choice = 0;
    if (!document_choose(field->document, key, "key", field->name, tolerance_keys, COUNT_OF(tolerance_keys),
                         &choice) ||
        !document_require(field->document, value, NODE_SCALAR, key->text))
        return false;
    if (json_object_get(bounds, key->text))
        return document_fail(field->document, key, "%s is given twice for all outputs", key->text);
    struct error cause;
    double bound = 0;
    if (!(g_str_has_suffix(key->text, "tol") ? value_parse_number : value_parse_share)(value->text, &bound,
                                                                                       &cause))
        return document_fail(field->document, value, "%s: %s", key->text, cause.message);
    json_object_set_new(bounds, key->text, json_real(bound));
    return true;
}

static bool read_tolerance(const struct field *field, const struct node *node)
{
    if (node->type != NODE_MAPPING)
        return document_fail(field->document, node,
                             "tolerance is a mapping, such as {atol: 0.01} or {image: {atol: 0.01}}");
    json_t *outputs = field->scenario->tolerance = json_object();
    for (size_t i = 0; i < node->count; i++) {
        const struct node *key = node->keys[i], *value = node->values[i];
        if (value->type != NODE_MAPPING) {
            if (!read_bound(field, key, value, json_table(outputs, "*")))
                return false;
            continue;
        }
        if (!require_utf8(field, key))
            return false;
        json_t *bounds = json_table(outputs, key->text);
        for (size_t j = 0; j < value->count; j++)
            if (!read_bound(field, value->keys[j], value->values[j], bounds))
                return false;
    }
    return true;
}

static bool read_kinds(const struct field *field, const struct node *node, json_t *expectation)
{
    if (!node_item_count(node))
        return document_fail(field->document, node, "the list of kinds is empty");
    for (size_t i = 0; i < node_item_count(node); i++) {
        size_t choice = 0;
        if (!document_choose(field->document, node_item(node, i), "kind", NULL, kind_names,
                             COUNT_OF(kind_names), &choice))
            return false;
        json_append_once(json_list(expectation, "kind"), json_string(kind_names[choice]));
    }
    return true;
}

static bool read_expectation(const struct field *field, const struct node *node, json_t *expectation)
{
    if (node->type != NODE_MAPPING)
        return document_fail(
            field->document, node,
            "expect mixes kinds (any of them) with mappings (all of them); write {kind: ...}");
    for (size_t i = 0; i < node->count; i++) {
        const struct node *key = node->keys[i], *value = node->values[i];
        size_t choice = 0;
        if (!document_choose(field->document, key, "key", field->name, expectation_keys,
                             COUNT_OF(expectation_keys), &choice))
            return false;
        if (node_is_null(value))
            continue;
        if (strcmp(key->text, "kind") == 0) {
            if (!read_kinds(field, value, expectation))
                return false;
        } else if (document_require(field->document, value, NODE_SCALAR, key->text)) {
            json_object_set_new(expectation, key->text, json_text(value->text));
        } else {
            return false;
        }
    }
    return json_object_size(expectation) ||
           document_fail(field->document, node, "an expectation needs a kind, culprit, module or title");
}

static bool read_expect(const struct field *field, const struct node *node)
{
    size_t count = node_item_count(node), mappings = 0;
    if (!count || (node->type == NODE_MAPPING && !node->count))
        return true;
    for (size_t i = 0; i < count; i++)
        mappings += node_item(node, i)->type == NODE_MAPPING;
    json_t *list = field->scenario->expect = json_array();
    for (size_t i = 0; i < (mappings ? count : 1); i++) {
        json_t *expectation = json_object();
        json_array_append_new(list, expectation);
        if (!(mappings ? read_expectation(field, node_item(node, i), expectation)
                       : read_kinds(field, node, expectation)))
            return false;
    }
    return true;
}

static json_t *write_table(const struct field *field)
{
    return json_deep_copy(*(json_t **)field->member);
}

const struct key_type params_type = {read_params, write_table, .scalar = false};
const struct key_type order_type = {read_order, write_table, .scalar = false};
const struct key_type tolerance_type = {read_tolerance, write_table, .scalar = false};
const struct key_type expect_type = {read_expect, write_table, .scalar = false};
