#include "scenario/tables.h"

#include "scenario/value.h"

bool tables_read_order(const struct node *node, struct numbers *order)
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

static bool read_bound(const struct node *key, const struct node *value, const char *output,
                       struct scenario *scenario)
{
    if (node_choose(key, "key", "tolerance", WORDS("atol", "rtol", "share", "window")) < 0 ||
        !node_require(value, NODE_SCALAR, key->text))
        return false;
    if (text_equals(output, ALL_OUTPUTS) && scenario_bound(scenario, output, key->text) >= 0)
        return node_fail(key, "%s is given twice for all outputs", key->text);
    struct bound *bound = list_add(&scenario->tolerance, NEW(bound, output, key->text, 0));
    bool ok = g_str_has_suffix(key->text, "tol")
                  ? value_parse_number(value->text, &bound->value, key->document->err)
                  : value_parse_share(value->text, &bound->value, key->document->err);
    return ok || node_blame(value, key->text);
}

bool tables_read_tolerance(const struct node *node, struct scenario *scenario)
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

bool tables_read_expect(const struct node *node, struct expectations *list)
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
