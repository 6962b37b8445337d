#include "probe/workload/variants.h"

#include <math.h>

#include "probe/recording/tally.h"
#include "util/seeds.h"

/* An output's first few values are not charged for, so that a noisy output can't crowd out the others. */
enum { TABLE_TRIES = 256, FREE_VARIANTS = 24 };

/* A value that differs from its own reference is counted apart, so that no run of right ones hides it. */
enum kind { KIND_PLAIN, KIND_DIFFERING, KIND_ATTRIBUTES, KIND_FIRST };

/* Of outputs, of their values, and of the classes of outlier. */
static struct tally tallies[MAX_VALUE_HASHES];

/* What has been paid for. */
static uint64_t variants, bytes;

void variants_forget(void)
{
    memset(tallies, 0, sizeof tallies);
    variants = bytes = 0;
}

static uint64_t count(uint64_t key)
{
    return tally_add(tallies, MAX_VALUE_HASHES, TABLE_TRIES, key, LIMIT_VALUE_HASHES);
}

static uint64_t key_of(const struct step *step, enum kind kind, const char *name)
{
    return hash_text(hash_mix(hash_mix(hash_mix(0, step->case_number), fault_recovery(step)), kind), name);
}

/* Half of the log is left for other records. */
static bool pay_for(size_t size)
{
    if (!probe_within(LOAD(variants) + 1, MAX_VARIANTS, LIMIT_VARIANTS) ||
        !probe_within(LOAD(bytes) + size, MAX_VARIANT_BYTES, LIMIT_VARIANT_BYTES) ||
        !probe_within(LOAD(probe.state->header.log_used), LOG_CAPACITY / 2, LIMIT_VARIANT_BYTES))
        return false;
    ADD(variants, 1);
    ADD(bytes, size);
    return true;
}

enum fate { FATE_KNOWN, FATE_KEPT, FATE_NO_ROOM };

static enum fate admit(uint64_t output, uint64_t hash, size_t size)
{
    uint64_t variant = hash_mix(output, hash);
    if (tally_find(tallies, MAX_VALUE_HASHES, TABLE_TRIES, variant, false))
        return FATE_KNOWN;
    if (count(output) > FREE_VARIANTS && !pay_for(size))
        return FATE_NO_ROOM;
    return count(variant) == 1 ? FATE_KEPT : FATE_KNOWN;
}

static uint64_t hash_form(const struct value *value)
{
    uint64_t hash = hash_text(value->size, value->format);
    for (int axis = 0; axis < value->dimensions; axis++)
        hash = hash_mix(hash, (uint64_t)value->shape[axis]);
    return hash;
}

static uint64_t hash_value(const struct value *value)
{
    uint64_t lanes[4] = {0}, words[4], hash = hash_form(value);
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
    return hash;
}

/* Types other than float and double are summed as plain words. What is not finite counts as a million. */
static double sum_of(const struct value *value)
{
    const char *type = value->format + strspn(value->format, "@=<Z");
    bool doubles = strcmp(type, "d") == 0, floats = strcmp(type, "f") == 0;
    size_t width = doubles ? 8 : floats ? 4 : value->item_size == 2 ? 2 : 1;
    double sum = 0;
    for (size_t i = 0; i < value->size / width; i++) {
        const void *at = value->data + i * width;
        double item = doubles      ? *(const double *)at
                      : floats     ? *(const float *)at
                      : width == 2 ? *(const uint16_t *)at
                                   : *(const uint8_t *)at;
        sum += isfinite(item) ? item : 1e6;
    }
    return sum;
}

/* Whether no value of this form has yet lain at about this distance from the first that had no room.
 * Noise stays within a few dozen powers of two, so this keeps few. */
static bool is_outlier(uint64_t output, const struct value *actual, const struct value *expected)
{
    static double origins[MAX_VALUE_HASHES];
    const struct tally *entry = tally_find(tallies, MAX_VALUE_HASHES, TABLE_TRIES, output, false);
    double sum = sum_of(actual) - (expected ? sum_of(expected) : 0);
    if (!entry)
        return false;
    if (count(hash_text(output, "origin")) == 1)
        origins[entry - tallies] = sum;
    union {
        double number;
        uint64_t bits;
    } distance = {sum - origins[entry - tallies]};
    uint64_t sign_and_exponent = distance.bits >> 52;
    return count(hash_mix(hash_mix(output, hash_form(actual)), sign_and_exponent)) == 1;
}

bool variants_wants_value(const struct step *step, const char *name, const struct value *actual,
                          const struct value *expected)
{
    uint64_t output = key_of(step, expected ? KIND_DIFFERING : KIND_PLAIN, name);
    uint64_t hash = hash_mix(hash_value(actual), expected ? hash_value(expected) : 0);
    enum fate fate = admit(output, hash, actual->size + (expected ? expected->size : 0));
    return fate == FATE_NO_ROOM ? is_outlier(output, actual, expected) : fate == FATE_KEPT;
}

bool variants_wants_attributes(const struct step *step, const char *name, uint64_t hash)
{
    return admit(key_of(step, KIND_ATTRIBUTES, name), hash, 0) == FATE_KEPT;
}

bool variants_is_first(const struct step *step, const char *name)
{
    return count(key_of(step, KIND_FIRST, name)) == 1;
}
