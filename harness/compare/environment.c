#include "compare/environment.h"

static const struct member package_members[] = {MEMBER(package, name, ALWAYS),
                                                MEMBER(package, version, ALWAYS)};
DEFINE_SHAPE(package);

static const struct member environment_members[] = {
    MEMBER(environment, python, ALWAYS),         MEMBER(environment, version, ALWAYS),
    MEMBER(environment, machine, ALWAYS),        MEMBER(environment, libc, ALWAYS),
    MEMBER(environment, cpu, OPTIONAL),          MEMBER(environment, threads, OPTIONAL),
    MAP(environment, packages, package, ALWAYS),
};
DEFINE_SHAPE(environment);

static const struct member environment_change_members[] = {
    MEMBER(environment_change, name, ALWAYS),
    MEMBER(environment_change, before, ALWAYS),
    MEMBER(environment_change, after, ALWAYS),
    MEMBER(environment_change, package, OPTIONAL),
};
DEFINE_SHAPE(environment_change);

void environment_changes_free(struct environment_changes *changes)
{
    objects_free(changes);
}

/* Releases of one package spell its name differently: PyYAML and pyyaml, zope.interface and zope_interface.
 */
static int fold(char letter)
{
    return letter == '.' || letter == '-' ? '_' : g_ascii_tolower(letter);
}

static bool is_same_name(const char *one, const char *other)
{
    while (*one && fold(*one) == fold(*other))
        one++, other++;
    return !*one && !*other;
}

const char *environment_version_of(const struct environment *environment, const char *package)
{
    for (size_t i = 0; environment && i < environment->packages.count; i++)
        if (is_same_name(environment->packages.items[i]->name, package))
            return environment->packages.items[i]->version;
    return "";
}

static void note(struct environment_changes *changes, const char *name, const char *before, const char *after,
                 bool package)
{
    if (before && after && *before && *after && !text_equals(before, after))
        list_add(changes, NEW(environment_change, name, before, after, package));
}

struct environment_changes environment_compare(const struct environment *before,
                                               const struct environment *after)
{
    struct environment_changes changes = {0};
    if (!before || !after)
        return changes;
    note(&changes, "Python", before->version, after->version, false);
    note(&changes, "the machine", before->machine, after->machine, false);
    note(&changes, "the C library", before->libc, after->libc, false);
    note(&changes, "the CPU", before->cpu, after->cpu, false);
    note(&changes, "the thread count", before->threads, after->threads, false);
    list_foreach (each, before->packages)
        note(&changes, each->name, each->version, environment_version_of(after, each->name), true);
    list_foreach (each, before->packages)
        if (*each->version && !*environment_version_of(after, each->name))
            list_add(&changes, NEW(environment_change, each->name, each->version, "", true));
    list_foreach (each, after->packages)
        if (*each->version && !*environment_version_of(before, each->name))
            list_add(&changes, NEW(environment_change, each->name, "", each->version, true));
    return changes;
}

char *environment_change_describe(const struct environment_change *change)
{
    return g_strdup_printf("%s was %s, and is now %s", change->name,
                           *change->before ? change->before : "not installed",
                           *change->after ? change->after : "not installed");
}
