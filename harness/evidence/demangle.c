#include "evidence/demangle.h"

#include <libiberty/demangle.h>

#include "util/text.h"

static void drop_template_arguments(char *name)
{
    char *to = name;
    int depth = 0;
    for (const char *from = name; *from; from++) {
        if (depth == 0 && g_str_has_prefix(from, "operator")) {
            size_t length = strlen("operator") + strspn(from + strlen("operator"), "<>-=");
            to = (char *)memmove(to, from, length) + length;
            from += length - 1;
        } else if (*from == '<') {
            depth++;
        } else if (*from == '>' && depth > 0) {
            depth--;
        } else if (depth == 0) {
            *to++ = *from;
        }
    }
    *to = '\0';
}

/* A lambda's name holds the parameters of the function around it. */
static void drop_parameters(char *name)
{
    char *to = name;
    int depth = 0;
    for (const char *from = name; *from; from++) {
        if (depth == 0 && g_str_has_prefix(from, "(anonymous namespace)::")) {
            from += strlen("(anonymous namespace)::") - 1;
            continue;
        }
        depth -= *from == ')' && depth > 0;
        if (depth == 0)
            *to++ = *from;
        depth += *from == '(';
    }
    *to = '\0';
}

char *demangle_function(const char *symbol)
{
    g_autofree char *bare = g_strndup(symbol, symbol[0] ? 1 + strcspn(symbol + 1, ".@") : 0);
    char *name = cplus_demangle_v3(bare, DMGL_NO_OPTS);
    if (!name)
        return g_steal_pointer(&bare);
    drop_template_arguments(name);
    drop_parameters(name);
    /* Rust ends each name with a hash that changes from build to build. */
    size_t length = strlen(name), hash = strlen("::h0123456789abcdef");
    if (length > hash && g_str_has_prefix(name + length - hash, "::h") &&
        strspn(name + length - 16, "0123456789abcdef") == 16)
        name[length - hash] = '\0';
    return name;
}

/* Takes "5Table_" off the front. Gives NULL for anything else. */
static char *take_scope(const char **rest)
{
    char *name;
    size_t length = g_ascii_isdigit(**rest) ? strtoul(*rest, &name, 10) : 0;
    if (!length || length + 1 >= strlen(name) || name[length] != '_')
        return NULL;
    *rest = name + length + 1;
    return g_strndup(name, length);
}

/* A `def` has a serial number before its name, so 4read_csv may be that, or csv within read. A wrapper always
 * has the number, and a body lacks it only as the first of its scope, where any other's is even. */
static bool is_serial_number(const char *role, const char *scope, const char *rest)
{
    if (!g_strv_contains(WORDS("pw", "pf", "gb"), role) || g_ascii_isdigit(*rest))
        return false;
    return !text_equals(role, "pf") ||
           (strlen(scope) % 2 == 0 && !g_ascii_isupper(scope[strspn(scope, "_")]));
}

/* "Table.get" for __pyx_pw_7package_6module_5Table_3get. Fused types add a prefix. */
static char *cython_name(const char *function, const char *module)
{
    g_auto(GStrv) parts = g_regex_split_simple(
        "^(?:__pyx_fuse_[0-9_]+?)?__pyx_(pw|pf|f|gb|getprop|setprop|(?:tp|mp|sq|nb)_[a-z_]+?)_(?=[0-9])",
        function, 0, 0);
    if (g_strv_length(parts) != 3)
        return NULL;
    const char *role = parts[1], *rest = parts[2];
    GString *name = g_string_new("");
    bool is_in_module = false;
    for (const char *next = rest;; rest = next) {
        g_autofree char *scope = take_scope(&next);
        bool is_module = !is_in_module && text_equals(scope, module);
        if (!scope || (!is_module && is_serial_number(role, scope, next)))
            break;
        g_string_append_printf(name, "%s.", scope);
        if (is_module)
            g_string_truncate(name, 0);
        is_in_module |= is_module;
    }
    g_string_append(name, rest + strspn(rest, "0123456789"));
    if (strchr(role, '_'))
        g_string_append_printf(name, ".%s", role);
    return g_string_free(name, false);
}

char *demangle_source_name(const char *symbol, const char *module)
{
    g_autofree char *function = demangle_function(symbol);
    g_auto(GStrv) whole = g_strsplit(symbol, ".llvm.", 2);
    char *name = whole[0] ? cplus_demangle(whole[0], DMGL_RUST) : NULL;
    name = name ? name : cython_name(function, module);
    if (!name && g_str_has_suffix(function, "[abi:cxx11]"))
        name = g_strndup(function, strlen(function) - strlen("[abi:cxx11]"));
    if (text_equals(name, function))
        g_clear_pointer(&name, g_free);
    return name;
}
