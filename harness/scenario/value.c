#include "scenario/value.h"

#include <errno.h>
#include <math.h>

#include "protocol/limits.h"

enum { SPELLING_LENGTH = 40 };

struct unit {
    const char *names; /* each between spaces */
    double times, over;
};

/* Memory is counted in powers of two however it is spelt, as container and JVM options do. */
static const struct unit size_units[] = {
    {"  b byte bytes ", 1, 1},    {" k kb ki kib ", 0x1p10, 1}, {" m mb mi mib ", 0x1p20, 1},
    {" g gb gi gib ", 0x1p30, 1}, {" t tb ti tib ", 0x1p40, 1}, {NULL, 0, 0},
};

static const struct unit time_units[] = {
    {"  s sec secs second seconds ", 1, 1},
    {" us \u00b5s \u03bcs microsecond microseconds ", 1, 1e6},
    {" ms msec millisecond milliseconds ", 1, 1e3},
    {" m min mins minute minutes ", 60, 1},
    {" h hr hrs hour hours ", 3600, 1},
    {" d day days ", 86400, 1},
    {NULL, 0, 0},
};

/* A number as it was typed, less its underscores. */
struct numeral {
    char text[MAX_NUMBER_LENGTH + 1];
    const char *rest;
};

/* Word processors put no-break spaces between a number and its unit. */
static const char *skip_spaces(const char *at)
{
    for (;;) {
        at += strspn(at, " \t");
        if (g_str_has_prefix(at, "\u00a0"))
            at += 2;
        else if (g_str_has_prefix(at, "\u202f"))
            at += 3;
        else
            return at;
    }
}

#define DIGITS "[0-9]+(_[0-9]+)*"

/* Reads a number such as -1_000, 5., .5 or 1.5e-3 from the start of `text`. */
static bool numeral_scan(const char *text, struct numeral *numeral)
{
    static const char syntax[] = "^[+-]?(" DIGITS "(\\.(" DIGITS ")?)?|\\." DIGITS ")([eE][+-]?" DIGITS ")?";
    static GRegex *pattern;
    if (g_once_init_enter(&pattern))
        g_once_init_leave(&pattern, g_regex_new(syntax, G_REGEX_RAW, 0, NULL));
    /* The pattern sees only enough to tell that a number is too long. */
    gssize seen = (gssize)strnlen(text, 2 * MAX_NUMBER_LENGTH);
    g_autoptr(GMatchInfo) match = NULL;
    int length = 0;
    if (!g_regex_match_full(pattern, text, seen, 0, 0, &match, NULL) ||
        !g_match_info_fetch_pos(match, 0, NULL, &length) || length > MAX_NUMBER_LENGTH)
        return false;
    *numeral = (struct numeral){.rest = text + length};
    for (char *to = numeral->text; text < numeral->rest; text++)
        if (*text != '_')
            *to++ = *text;
    return true;
}

static bool comma_follows(const struct numeral *numeral)
{
    return numeral->rest[0] == ',' && g_ascii_isdigit(numeral->rest[1]);
}

static bool refuse_comma(const char *text, struct error *err)
{
    return error_set(err,
                     "\"%.60s\" is ambiguous: the comma may be a decimal comma or group thousands; "
                     "write a point (1.5), or underscores (10_000)",
                     text);
}

/* Reads the number at `at`, which lies within `text`. */
static bool numeral_read(const char *text, const char *at, const char *wanted, struct numeral *numeral,
                         struct error *err)
{
    if (!numeral_scan(skip_spaces(at), numeral))
        return strspn(skip_spaces(at), "+-.0123456789_eE") > MAX_NUMBER_LENGTH
                   ? error_set(err, "\"%.60s\" is too long; a number takes at most %d characters", text,
                               MAX_NUMBER_LENGTH)
                   : error_set(err, "\"%.60s\" is not %s", text, wanted);
    if (comma_follows(numeral))
        return refuse_comma(text, err);
    if (numeral->text[0] == '-')
        return error_set(err, "\"%.60s\" is negative", text);
    numeral->rest = skip_spaces(numeral->rest);
    return true;
}

/* "10.000" is ten thousand in much of the world. */
static bool may_group_thousands(const struct numeral *numeral)
{
    return g_regex_match_simple("^[1-9][0-9]{0,2}\\.[0-9]{3}$", numeral->text, 0, 0);
}

/* Ignores case. Each of `words` is between spaces. */
static bool is_one_of(const char *text, const char *words)
{
    g_autofree char *word = g_strdup_printf(" %.*s ", SPELLING_LENGTH, text);
    return !strchr(text, ' ') && strcasestr(words, word);
}

static const struct unit *unit_find(const struct unit *units, const char *text, size_t length)
{
    g_autofree char *name = g_strndup(text, length);
    for (; units->names; units++)
        if (is_one_of(name, units->names))
            return units;
    return NULL;
}

bool value_parse_count(const char *text, int64_t *count, struct error *err)
{
    struct numeral numeral = {.rest = ""};
    if (!numeral_read(text, text, "a whole number", &numeral, err))
        return false;
    if (!*numeral.rest && may_group_thousands(&numeral))
        return error_set(err, "\"%s\" is ambiguous: the point may group thousands; write 10_000 or 10", text);
    long double value = strtold(numeral.text, NULL);
    if (*numeral.rest || value != floorl(value))
        return error_set(err, "\"%.60s\" is not a whole number", text);
    if (value >= 0x1p63L)
        return error_set(err, "\"%.60s\" is too large", text);
    *count = (int64_t)value;
    return true;
}

bool value_parse_size(const char *text, uint64_t *bytes, struct error *err)
{
    struct numeral numeral = {.rest = ""};
    if (!numeral_read(text, text, "a size, such as 64 MiB", &numeral, err))
        return false;
    size_t length = strcspn(numeral.rest, " \t");
    const struct unit *unit = unit_find(size_units, numeral.rest, length);
    if (!unit || *skip_spaces(numeral.rest + length))
        return error_set(err, "\"%.60s\" is not a size; the units are B, KiB, MiB, GiB and TiB", text);
    long double value = strtold(numeral.text, NULL) * unit->times;
    if (unit == size_units && (value != floorl(value) || may_group_thousands(&numeral)))
        return error_set(err, "\"%.60s\" is not a whole number of bytes", text);
    if (roundl(value) >= 0x1p64L)
        return error_set(err, "\"%.60s\" is too large", text);
    *bytes = (uint64_t)roundl(value);
    return true;
}

bool value_parse_duration(const char *text, double *seconds, struct error *err)
{
    double total = 0;
    const char *at = text;
    do {
        struct numeral numeral = {.rest = ""};
        if (!numeral_read(text, at, "a duration, such as 90s or 1.5m", &numeral, err))
            return false;
        size_t length = strcspn(numeral.rest, " \t" G_CSET_DIGITS);
        const struct unit *unit = unit_find(time_units, numeral.rest, length);
        if (!unit || (!length && (at != text || *numeral.rest)))
            return error_set(err, "\"%.60s\" is not a duration; the units are us, ms, s, m, h and d", text);
        total += strtod(numeral.text, NULL) * unit->times / unit->over;
        at = skip_spaces(numeral.rest + length);
    } while (*at);
    if (total > MAX_DAYS * 86400.0)
        return error_set(err, "\"%.60s\" is too long; the limit is a year", text);
    *seconds = total;
    return true;
}

static bool parse_real(const char *text, bool percent_allowed, double *number, struct error *err)
{
    struct numeral numeral = {.rest = ""};
    if (!numeral_read(text, text, "a number", &numeral, err))
        return false;
    bool percent = percent_allowed && *numeral.rest == '%';
    if (*skip_spaces(numeral.rest + percent))
        return error_set(err, "\"%.60s\" is not a number", text);
    *number = strtod(numeral.text, NULL) / (percent ? 100 : 1);
    return isfinite(*number) || error_set(err, "\"%.60s\" is too large", text);
}

bool value_parse_number(const char *text, double *number, struct error *err)
{
    return parse_real(text, false, number, err);
}

bool value_parse_share(const char *text, double *share, struct error *err)
{
    return parse_real(text, true, share, err) &&
           (*share <= 1 || error_set(err, "\"%.60s\" is not between 0 and 1 (or 0%% and 100%%)", text));
}

bool value_parse_flag(const char *text, bool *flag, struct error *err)
{
    *flag = is_one_of(text, " true yes on 1 ");
    return *flag || is_one_of(text, " false no off 0 ") ||
           error_set(err, "\"%.60s\" is neither true nor false", text);
}

bool value_is_null(const char *text)
{
    return is_one_of(text, "  ~ null ");
}

static bool resolve_integer(const char *text, const char *digits, int base, struct scalar *scalar,
                            struct error *err)
{
    errno = 0;
    *scalar = (struct scalar){SCALAR_INTEGER, .integer = strtoll(digits, NULL, base)};
    if (errno)
        return error_set(err, "%.60s does not fit in 64 bits; quote it to pass it as text", text);
    if (base == 10 && digits[strspn(digits, "+-")] == '0' && (scalar->integer > 7 || scalar->integer < -7))
        return error_set(err, "%.60s is ambiguous: it may be octal; drop the leading zero, or quote it",
                         text);
    return true;
}

bool value_resolve(const char *text, struct scalar *scalar, struct error *err)
{
    struct numeral numeral;
    *scalar = (struct scalar){.type = value_is_null(text) ? SCALAR_NULL : SCALAR_TEXT};
    if (is_one_of(text, " true yes on false no off "))
        *scalar = (struct scalar){SCALAR_FLAG, .flag = is_one_of(text, " true yes on ")};
    if (strncmp(text, "0x", 2) == 0 && text[2] && !text[2 + strspn(text + 2, HEX_DIGITS)])
        return resolve_integer(text, text + 2, 16, scalar, err);
    if (strncmp(text, "0o", 2) == 0 && text[2] && !text[2 + strspn(text + 2, "01234567")])
        return resolve_integer(text, text + 2, 8, scalar, err);
    bool numeric = numeral_scan(text, &numeral);
    if (numeric && comma_follows(&numeral) && !numeral.rest[strspn(numeral.rest, G_CSET_DIGITS ",.")])
        return refuse_comma(text, err);
    if ((!numeric || *numeral.rest) && !is_one_of(text, " .inf +.inf -.inf .nan "))
        return true;
    if (numeric && !strpbrk(numeral.text, ".eE"))
        return resolve_integer(text, numeral.text, 10, scalar, err);
    *scalar = (struct scalar){SCALAR_REAL, .real = numeric ? strtod(numeral.text, NULL) : NAN};
    return isfinite(scalar->real) ||
           error_set(err, "%.60s is not a finite number; pass it as quoted text, for float() to read", text);
}

struct short_text value_format_number(double number)
{
    struct short_text result;
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(result.text, sizeof result.text, "%.*g", digits, number);
        if (strtod(result.text, NULL) == number)
            break;
    }
    return result;
}

struct short_text value_format_size(uint64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    struct short_text result;
    size_t unit = 0;
    for (; bytes && bytes % 1024 == 0 && unit + 1 < COUNT_OF(units); unit++)
        bytes /= 1024;
    snprintf(result.text, sizeof result.text, "%" PRIu64 "%s", bytes, units[unit]);
    return result;
}

/* Edits between two short words, ignoring case. Swapping neighbours is one edit. */
static int edit_distance(const char *from, const char *to)
{
    int cost[SPELLING_LENGTH + 1][SPELLING_LENGTH + 1] = {{0}};
    int rows = (int)strnlen(from, SPELLING_LENGTH), columns = (int)strnlen(to, SPELLING_LENGTH);
    for (int i = 0; i <= SPELLING_LENGTH; i++)
        cost[i][0] = cost[0][i] = i;
    for (int i = 1; i <= rows; i++) {
        for (int j = 1; j <= columns; j++) {
            bool differ = g_ascii_tolower(from[i - 1]) != g_ascii_tolower(to[j - 1]);
            cost[i][j] = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
            cost[i][j] = MIN(cost[i][j], cost[i - 1][j - 1] + differ);
            if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1])
                cost[i][j] = MIN(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    }
    return cost[rows][columns];
}

const char *value_suggest(const char *text, const char *const *words)
{
    const char *best = NULL;
    int length = (int)strnlen(text, SPELLING_LENGTH), least = length < 6 ? 2 : length < 10 ? 3 : 4;
    for (; words && *words; words++) {
        int distance = edit_distance(text, *words);
        if (length >= 3 && (g_str_has_prefix(*words, text) || g_str_has_prefix(text, *words)))
            distance = MIN(distance, length < 6 ? 1 : 2);
        if (distance < least) {
            least = distance;
            best = *words;
        }
    }
    return best;
}
