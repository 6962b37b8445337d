#include "probe/workload/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "probe/base/libc.h"
#include "probe/recording/evidence.h"
#include "probe/workload/value.h"
#include "util/seeds.h"

/* Rounding noise gives an output many values, and a random one has no end of them. */
enum { MAX_VARIANTS = 24, TABLE_SIZE = 1 << 16, MAX_ATTRIBUTES = 1024, LONGEST_NAME = 200 };

static struct tally {
    uint64_t key;
    uint32_t count;
} tallies[TABLE_SIZE];

/* How often this key has come, this time included. */
static uint32_t tally(uint64_t key)
{
    key |= 1;
    for (size_t tried = 0; tried < 256; tried++) {
        struct tally *entry = &tallies[((key >> 8) + tried) % TABLE_SIZE];
        if (!LOAD(entry->key))
            SWAP_IF(entry->key, 0, key);
        if (LOAD(entry->key) == key)
            return ADD(entry->count, 1);
    }
    probe_note_limit(LIMIT_OUTPUTS_DROPPED);
    return UINT32_MAX;
}

static bool is_news(const struct step *step, const char *name, uint64_t hash)
{
    uint64_t output = hash_text(hash_mix(step->case_number, step_recovery(step)), name);
    struct tally *variants = &tallies[((output | 1) >> 8) % TABLE_SIZE];
    if (LOAD(variants->key) == (output | 1) && LOAD(variants->count) >= MAX_VARIANTS)
        return false;
    return tally(hash_mix(output, hash)) == 1 && tally(output) <= MAX_VARIANTS;
}

static uint64_t hash_value(const struct value *value)
{
    uint64_t lanes[4] = {0}, words[4], hash = hash_text(value->size, value->format);
    for (size_t at = 0; at < value->size; at += sizeof words) {
        if (at + sizeof words <= value->size)
            memcpy(words, value->data + at, sizeof words);
        else
            memcpy(memset(words, 0, sizeof words), value->data + at, value->size - at);
        for (size_t i = 0; i < LENGTH(lanes); i++) {
            lanes[i] = (lanes[i] ^ words[i]) * 0x9e3779b97f4a7c15U;
            lanes[i] ^= lanes[i] >> 29;
        }
    }
    for (size_t i = 0; i < LENGTH(lanes); i++)
        hash = hash_mix(hash, lanes[i]);
    for (int axis = 0; axis < value->dimensions; axis++)
        hash = hash_mix(hash, (uint64_t)value->shape[axis]);
    return hash;
}

static bool write_data(const struct value *value, uint32_t number)
{
    static uint64_t bytes_stored;
    char path[sizeof probe.folder + 64];
    snprintf(path, sizeof path, "%s/%s%d-%u", probe.folder, DATA_PREFIX, probe.pid, number);
    int fd = ADD(bytes_stored, value->size) <= MAX_OUTPUT_BYTES
                 ? open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600)
                 : -1;
    if (fd < 0)
        return false;
    size_t done = 0;
    for (ssize_t wrote = 1; wrote > 0 && done<value->size; done += wrote> 0 ? (size_t)wrote : 0)
        wrote = TEMP_FAILURE_RETRY(write(fd, value->data + done, value->size - done));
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
    char shape[VALUE_MAX_DIMENSIONS * 21 + 1] = "";
    for (int axis = 0, used = 0; axis < value->dimensions; axis++)
        used += snprintf(shape + used, sizeof shape - (size_t)used, "%lld ", (long long)value->shape[axis]);
    return evidence_write((struct evidence){.type = RECORD_OUTPUT,
                                            .as.given = {.case_number = step->case_number,
                                                         .recovery = step_recovery(step),
                                                         .item_size = value->item_size,
                                                         .data_number = number,
                                                         .output_role = role},
                                            .with_python = true,
                                            .texts = TEXTS(name, value->format, shape)}) != NULL;
}

static bool check_name(const char *name)
{
    if (name[0] && strlen(name) <= LONGEST_NAME)
        return true;
    return py.PyErr_Format(*py.type_error, "a name must be 1 to %d bytes long", LONGEST_NAME) != NULL;
}

object *output_record(const struct step *step, object *arguments, object *keywords)
{
    const char *name;
    object *given, *reference = py._Py_NoneStruct;
    if (!py.PyArg_ParseTupleAndKeywords(arguments, keywords, "sO|O:output", TEXTS("name", "value", "expect"),
                                        &name, &given, &reference) ||
        !check_name(name))
        return NULL;
    struct value actual, expected = {0};
    bool checked = reference != py._Py_NoneStruct;
    bool ok = value_read(given, &actual) && (!checked || value_read(reference, &expected));
    if (ok) {
        uint64_t hash = hash_value(&actual), expected_hash = checked ? hash_value(&expected) : hash;
        /* A value that differs from its own reference is counted apart, so that no run of right ones hides
         * it. */
        bool differs = hash != expected_hash;
        char key[LONGEST_NAME + 2];
        snprintf(key, sizeof key, "%d%s", differs, name);
        if (is_news(step, key, hash_mix(hash, expected_hash))) {
            bool paired = differs && store(step, name, &expected, OUTPUT_EXPECTED);
            store(step, name, &actual, paired ? OUTPUT_CHECKED : OUTPUT_PLAIN);
        }
    }
    value_clear(&actual);
    value_clear(&expected);
    return ok ? python_none() : NULL;
}

object *output_record_attributes(const struct step *step, object *arguments, object *keywords)
{
    const char *name;
    object *mapping;
    if (!py.PyArg_ParseTupleAndKeywords(arguments, keywords, "sO:attrs", TEXTS("name", "mapping"), &name,
                                        &mapping) ||
        !check_name(name))
        return NULL;
    object *items = py.PyMapping_Items(mapping);
    if (!items)
        return NULL;
    size_t count = (size_t)py.PySequence_Size(items), used = 0;
    char **texts = count <= MAX_ATTRIBUTES ? calloc(3 * count + 2, sizeof *texts) : NULL;
    if (!texts) {
        py.Py_DecRef(items);
        return py.PyErr_Format(*py.type_error, "ctx.attrs takes at most %d attributes", MAX_ATTRIBUTES);
    }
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
    char key[LONGEST_NAME + 2];
    snprintf(key, sizeof key, "a%s", name);
    if (is_news(step, key, hash))
        evidence_write(
            (struct evidence){.type = RECORD_ATTRIBUTES,
                              .as.given = {.case_number = step->case_number, .recovery = step_recovery(step)},
                              .with_python = true,
                              .texts = (const char *const *)texts});
    while (used)
        free(texts[--used]);
    free(texts);
    py.Py_DecRef(items);
    return python_none();
}
