#include "probe/workload/output.h"

#include "probe/recording/evidence.h"
#include "probe/recording/tally.h"
#include "probe/workload/value.h"
#include "util/seeds.h"

enum { TABLE_SIZE = 1 << 16, TABLE_TRIES = 256 };

static struct tally tallies[TABLE_SIZE];

/* Rounding noise gives an output many values, and a random one has no end of them. */
static bool is_news(const struct step *step, char kind, const char *name, uint64_t hash)
{
    char key[MAX_OUTPUT_NAME + 2];
    snprintf(key, sizeof key, "%c%s", kind, name);
    uint64_t output = hash_text(hash_mix(step->case_number, fault_recovery(step)), key);
    uint64_t variant = hash_mix(output, hash);
    const struct tally *variants = tally_find(tallies, TABLE_SIZE, 1, output, false);
    if (variants && LOAD(variants->count) >= MAX_VARIANTS) {
        if (!tally_find(tallies, TABLE_SIZE, TABLE_TRIES, variant, false))
            probe_note_limit(LIMIT_VARIANTS);
        return false;
    }
    if (tally_add(tallies, TABLE_SIZE, TABLE_TRIES, variant, LIMIT_OUTPUTS_DROPPED) != 1)
        return false;
    uint64_t number = tally_add(tallies, TABLE_SIZE, TABLE_TRIES, output, LIMIT_OUTPUTS_DROPPED);
    return number && probe_within(number, MAX_VARIANTS, LIMIT_VARIANTS);
}

static uint64_t hash_value(const struct value *value)
{
    uint64_t lanes[4] = {0}, words[4], hash = hash_text(value->size, value->format);
    for (size_t at = 0; at < value->size; at += sizeof words) {
        if (at + sizeof words <= value->size)
            memcpy(words, value->data + at, sizeof words);
        else
            memcpy(memset(words, 0, sizeof words), value->data + at, value->size - at);
        for (size_t i = 0; i < COUNT_OF(lanes); i++) {
            lanes[i] = (lanes[i] ^ words[i]) * 0x9e3779b97f4a7c15U;
            lanes[i] ^= lanes[i] >> 29;
        }
    }
    for (size_t i = 0; i < COUNT_OF(lanes); i++)
        hash = hash_mix(hash, lanes[i]);
    for (int axis = 0; axis < value->dimensions; axis++)
        hash = hash_mix(hash, (uint64_t)value->shape[axis]);
    return hash;
}

static bool write_data(const struct value *value, uint32_t number)
{
    static uint64_t bytes_stored;
    if (ADD(bytes_stored, value->size) > MAX_OUTPUT_BYTES)
        return false;
    int fd = probe_open(O_WRONLY | O_CREAT | O_TRUNC, DATA_PREFIX "%d-%u", probe.pid, number);
    if (fd < 0)
        return false;
    size_t done = 0;
    while (done < value->size) {
        ssize_t wrote = TEMP_FAILURE_RETRY(write(fd, value->data + done, value->size - done));
        if (wrote <= 0)
            break;
        done += (size_t)wrote;
    }
    close(fd);
    return done == value->size;
}

static bool store(const struct step *step, const char *name, const struct value *value, enum output_role role)
{
    static uint32_t stored;
    uint32_t number = ADD(stored, 1);
    if (!write_data(value, number)) {
        probe_note_limit(LIMIT_OUTPUTS_DROPPED);
        return false;
    }
    char shape[MAX_DIMENSIONS * 21 + 1] = "";
    for (int axis = 0, used = 0; axis < value->dimensions; axis++)
        used += snprintf(shape + used, sizeof shape - (size_t)used, "%lld ", (long long)value->shape[axis]);
    return evidence_write(RECORD_OUTPUT,
                          .as.given = {.case_number = step->case_number,
                                       .recovery = fault_recovery(step),
                                       .item_size = value->item_size,
                                       .data_number = number,
                                       .output_role = role},
                          .with_python = true, .texts = TEXTS(name, value->format, shape)) != NULL;
}

static bool check_name(const char *name)
{
    if (name[0] && strlen(name) <= MAX_OUTPUT_NAME)
        return true;
    return py.PyErr_Format(*py.type_error, "a name must be 1 to %d bytes long", MAX_OUTPUT_NAME) != NULL;
}

object *output_record(const struct step *step, object *arguments, object *keywords)
{
    const char *name;
    object *given, *reference = py._Py_NoneStruct;
    if (!py.PyArg_ParseTupleAndKeywords(arguments, keywords, "sO|O:output", TEXTS("name", "value", "expect"),
                                        &name, &given, &reference) ||
        !check_name(name))
        return NULL;
    OWNED_VALUE struct value actual = {0}, expected = {0};
    bool checked = reference != py._Py_NoneStruct;
    if (!value_read(given, &actual) || (checked && !value_read(reference, &expected)))
        return NULL;
    uint64_t hash = hash_value(&actual), expected_hash = checked ? hash_value(&expected) : hash;
    /* A value that differs from its own reference is counted apart, so that no run of right ones hides it. */
    bool differs = hash != expected_hash;
    if (is_news(step, differs ? '1' : '0', name, hash_mix(hash, expected_hash))) {
        bool paired = differs && store(step, name, &expected, OUTPUT_EXPECTED);
        enum output_role alone = checked && !differs ? OUTPUT_MET : OUTPUT_PLAIN;
        store(step, name, &actual, paired ? OUTPUT_CHECKED : alone);
    }
    return python_none();
}

object *output_record_attributes(const struct step *step, object *arguments, object *keywords)
{
    const char *name;
    object *mapping;
    if (!py.PyArg_ParseTupleAndKeywords(arguments, keywords, "sO:attrs", TEXTS("name", "mapping"), &name,
                                        &mapping) ||
        !check_name(name))
        return NULL;
    OWNED object *items = py.PyMapping_Items(mapping);
    if (!items)
        return NULL;
    size_t count = (size_t)py.PySequence_Size(items), used = 0;
    char **texts = count <= MAX_ATTRIBUTES ? calloc(3 * count + 2, sizeof *texts) : NULL;
    if (!texts)
        return py.PyErr_Format(*py.type_error, "ctx.attrs takes at most %d attributes", MAX_ATTRIBUTES);
    texts[used++] = python_text(python_build("s", name));
    for (ssize_t i = 0; i < (ssize_t)count; i++) {
        object *pair = py.PyList_GetItem(items, i), *value = py.PySequence_GetItem(pair, 1);
        texts[used++] = python_text(py.PySequence_GetItem(pair, 0));
        texts[used++] = python_type_name(value);
        texts[used++] = python_text(value);
    }
    uint64_t hash = 0;
    for (size_t i = 0; i < used; i++)
        hash = hash_text(hash, texts[i]);
    if (is_news(step, 'a', name, hash))
        evidence_write(RECORD_ATTRIBUTES,
                       .as.given = {.case_number = step->case_number, .recovery = fault_recovery(step)},
                       .with_python = true, .texts = (const char *const *)texts);
    while (used)
        free(texts[--used]);
    free(texts);
    return python_none();
}
