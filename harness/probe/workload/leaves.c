#include "probe/workload/leaves.h"

#include "probe/workload/nesting.h"

/* One side's value at one name. */
struct node {
    object *given; /* NULL where that side has none */
    enum nesting nesting;
    struct value value; /* of a leaf */
};

struct walk {
    struct leaves *leaves;
    size_t names; /* so far, with those of empty containers */
    size_t root_length;
    FILE *outlines[SIDE_COUNT];
};

static void node_clear(struct node *node)
{
    value_clear(&node->value);
    py.Py_DecRef(node->given);
    *node = (struct node){0};
}

static bool is_leaf(const struct node *node)
{
    return node->value.format != NULL;
}

/* Takes the reference. */
static bool node_set(struct node *node, object *given, const char *name)
{
    node_clear(node);
    node->given = given;
    object *nested = NULL;
    bool read = given && value_read(given, &node->value, name, &nested);
    if (read || !nested)
        return read;
    node_clear(node);
    *node = (struct node){nested, .nesting = nesting_of(nested)};
    return true;
}

static bool is_row_like(const struct node *node)
{
    return node->nesting == NESTING_SEQUENCE || node->nesting == NESTING_NAMED_TUPLE;
}

/* An `expect=` may be a plainer sort of thing than the result, or the other way round. */
static bool make_alike(struct node *one, const struct node *other, const char *name)
{
    bool is_labelled = one->nesting == NESTING_FRAME || one->nesting == NESTING_SERIES;
    if (is_labelled && (is_leaf(other) || is_row_like(other)) &&
        !node_set(one, python_call(one->given, "to_numpy", "()"), name))
        return false;
    if (is_leaf(one) && other->nesting == NESTING_MASKED)
        return node_set(one, python_call_in("numpy.ma", "asarray", "(O)", one->given), name);
    bool has_rows = is_leaf(one) && one->value.dimensions && python_type_has(one->given, "__len__") &&
                    !python_type_has(one->given, "startswith");
    if ((has_rows && is_row_like(other)) ||
        (one->nesting == NESTING_NAMED_TUPLE && (is_leaf(other) || other->nesting == NESTING_SEQUENCE))) {
        value_clear(&one->value);
        one->nesting = NESTING_SEQUENCE;
    }
    return true;
}

static bool add_leaf(struct walk *walk, const char *name, struct node *nodes)
{
    struct leaves *leaves = walk->leaves;
    struct leaf *more = realloc(leaves->items, (leaves->count + 1) * sizeof *more);
    if (!more)
        return py.PyErr_NoMemory();
    leaves->items = more;
    struct leaf *leaf = &more[leaves->count++];
    leaf->name = strdup(name);
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        leaf->values[side] = nodes[side].value;
        nodes[side].value = (struct value){0};
    }
    return leaf->name || py.PyErr_NoMemory();
}

static bool visit(struct walk *walk, const char *name, object *const *given, int depth);

/* The parts of one side, but for those that the side before it has had. */
static bool visit_parts(struct walk *walk, const char *name, object *const *parts, enum side side, int depth)
{
    OWNED object *keys = parts[side] ? py.PySequence_List(parts[side]) : NULL;
    bool ok = keys || !parts[side];
    for (ssize_t i = 0; ok && keys && i < py.PySequence_Size(keys); i++) {
        object *key = py.PyList_GetItem(keys, i), *both[SIDE_COUNT];
        for (enum side each = 0; each < SIDE_COUNT; each++)
            both[each] = parts[each] ? py.PyDict_GetItem(parts[each], key) : NULL;
        if (side == SIDE_EXPECTED && both[SIDE_ACTUAL])
            continue;
        if (!probe_within(walk->names + 1, MAX_LEAVES, LIMIT_LEAVES))
            break;
        OWNED_TEXT char *inner = python_text(py.PyUnicode_FromFormat("%s%U", name, key));
        ok = visit(walk, inner, both, depth + 1);
    }
    return ok;
}

static bool visit_nodes(struct walk *walk, const char *name, struct node *nodes, int depth)
{
    object *parts[SIDE_COUNT] = {0};
    bool ok = true, ends_here = false;
    for (enum side side = 0; ok && side < SIDE_COUNT; side++) {
        if (nodes[side].given && !is_leaf(&nodes[side]))
            ok = (parts[side] = nesting_parts(nodes[side].given, nodes[side].nesting)) != NULL;
        bool is_empty = parts[side] && !py.PyObject_IsTrue(parts[side]);
        if (depth && (is_empty || is_leaf(&nodes[side])))
            ends_here =
                fprintf(walk->outlines[side], "%s%s\n", name + walk->root_length, is_empty ? " {}" : "");
    }
    walk->names += ends_here;
    ok = ok && ((depth && !is_leaf(&nodes[SIDE_ACTUAL])) || add_leaf(walk, name, nodes));
    for (enum side side = 0; side < SIDE_COUNT; side++)
        ok = ok && visit_parts(walk, name, parts, side, depth);
    for (enum side side = 0; side < SIDE_COUNT; side++)
        py.Py_DecRef(parts[side]);
    return ok;
}

static bool visit(struct walk *walk, const char *name, object *const *given, int depth)
{
    if (depth > MAX_DIMENSIONS)
        return py.PyErr_Format(*py.type_error, "ctx.output: the value is nested too deeply");
    struct node nodes[SIDE_COUNT] = {0};
    bool ok = true;
    for (enum side side = 0; side < SIDE_COUNT; side++)
        ok = ok && (!given[side] || node_set(&nodes[side], python_build("O", given[side]), name));
    /* The first side has a second turn, in case the other has changed. */
    for (int turn = 0; given[SIDE_ACTUAL] && given[SIDE_EXPECTED] && turn <= SIDE_COUNT; turn++)
        ok = ok && make_alike(&nodes[turn % 2], &nodes[1 - turn % 2], name);
    ok = ok && visit_nodes(walk, name, nodes, depth);
    for (enum side side = 0; side < SIDE_COUNT; side++)
        node_clear(&nodes[side]);
    return ok;
}

bool leaves_read(struct leaves *leaves, const char *name, object *actual, object *expected)
{
    object *const given[SIDE_COUNT] = {actual, expected};
    struct walk walk = {leaves, .root_length = strlen(name)};
    struct value outlines[SIDE_COUNT] = {0};
    bool ok = true;
    for (enum side side = 0; side < SIDE_COUNT; side++)
        ok &= (walk.outlines[side] = open_memstream(&outlines[side].data, &outlines[side].size)) != NULL;
    ok = (ok || py.PyErr_NoMemory()) && visit(&walk, name, given, 0);
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        if (walk.outlines[side])
            fclose(walk.outlines[side]);
        struct value *whole = ok ? &leaves->items[0].values[side] : NULL;
        if (whole && given[side] && !whole->format)
            ok = value_of_bytes(outlines[side].data, outlines[side].size, OUTLINE_FORMAT, whole);
        free(outlines[side].data);
    }
    return ok;
}

void leaves_free(struct leaves *leaves)
{
    for (size_t i = 0; i < leaves->count; i++) {
        free(leaves->items[i].name);
        for (enum side side = 0; side < SIDE_COUNT; side++)
            value_clear(&leaves->items[i].values[side]);
    }
    free(leaves->items);
}
