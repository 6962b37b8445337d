#include "finding/identity.h"

#include "util/files.h"
#include "util/seeds.h"

enum { ID_SCHEME = 1 };

/* Names alone go into an id, and never addresses, so that it outlasts machines and rebuilds. */
static char *hash_names(const char *kind, const char *first, const char *second)
{
    uint64_t hash = hash_text(hash_text(hash_text(ID_SCHEME, kind), first), second);
    return g_strdup_printf("%08x", (unsigned)(hash >> 32));
}

static char *make_id(const struct finding *finding, const char *first, const char *second)
{
    return hash_names(finding->kind->name, first, second);
}

static void identify(struct finding *finding, const char *first, const char *second)
{
    g_autofree char *id = make_id(finding, first, second);
    text_set(&finding->id, id);
    finding->id_scheme = ID_SCHEME;
    strings_free(&finding->aliases);
}

static void add_alias(struct finding *finding, const char *id, size_t most)
{
    if (*id && finding->aliases.count < most && !text_equals(id, finding->id))
        strings_add_once(&finding->aliases, "%s", id);
}

void identity_absorb(struct finding *finding, const struct finding *other, size_t most)
{
    add_alias(finding, other->id, most);
    list_foreach (alias, other->aliases)
        add_alias(finding, alias, most);
}

void identity_adopt(struct finding *finding, const struct finding *earlier)
{
    g_autofree char *own = g_strdup(finding->id);
    text_set(&finding->id, earlier->id);
    add_alias(finding, own, MAX_ALIASES);
}

/* move_max_float32 and move_max_int64 are made from one template, and have its mistakes. NULL for any other.
 */
static char *template_of(const char *function)
{
    g_auto(GStrv) parts =
        g_regex_split_simple("(?:u?int|float|complex)(?:8|16|32|64|128)", function, G_REGEX_CASELESS, 0);
    return g_strv_length(parts) > 1 ? g_strjoinv("*", parts) : NULL;
}

void identify_by_place(struct finding *finding, const struct trace *trace, int culprit)
{
    const struct frame *frame = trace_frame(trace, culprit);
    const struct python_frame *python = innermost(trace->python_frames);
    int named = culprit;
    while (named >= 0 && !*trace_function(trace, named))
        named = trace_next_library_frame(trace, named);
    g_autofree char *module = module_stem(frame_module(frame)), *label = frame_symbol(frame);
    /* With no name at all, only the Python line that made the call tells two bugs in one library apart. */
    g_autofree char *python_place =
        g_strdup_printf("%s:%s:%" PRId64, path_name(python_frame_file(python)), python_frame_function(python),
                        frame && python ? python->line : 0);
    identify(finding, module, named >= 0 ? trace_function(trace, named) : python_place);
    /* And within one build, the offset joins the lines that reach one bug. */
    if (frame && named != culprit)
        list_add(&finding->aliases, make_id(finding, module, label));
    g_autofree char *template = template_of(frame_name(frame));
    /* Fused types' copies have one name in the source. */
    if (!template && frame && frame->name && strstr(frame_function(frame), "__pyx_fuse_"))
        template = g_strdup(frame->name);
    if (template)
        identity_share(finding, frame_module(frame), template);
    if (frame && frame->start)
        list_add(&finding->aliases, make_id(finding, module, text_hex((uint64_t)frame->start).text));
}

void identify_by_cause(struct finding *finding, const char *subject, const char *cause)
{
    identify(finding, subject, cause);
}

void identify_by_output(struct finding *finding, const char *subject, const char *output,
                        enum reference reference)
{
    /* A change between two environments is another bug than a race that both may have on the same output. */
    const char *source = reference == REFERENCE_EXPECT    ? "expect"
                         : reference == REFERENCE_AGAINST ? "against"
                                                          : "";
    g_autofree char *claim = g_strdup_printf("%s:%s", output, source);
    identify(finding, subject, claim);
}

void identify_by_exception(struct finding *finding, const char *type)
{
    const struct python_frame *raiser = innermost(finding->python_stack);
    g_autofree char *place =
        g_strdup_printf("%s:%s", path_name(python_frame_file(raiser)), python_frame_function(raiser));
    identify(finding, type, place);
}

void identify_by_harm(struct finding *finding, enum harm harm)
{
    /* One stall may be proved a deadlock in one trial and not in the next. */
    identify(finding, "interpreter", harm_names[harm == HARM_DEADLOCK ? HARM_HANG : harm]);
}

void identify_as_kind(struct finding *finding, enum kind kind)
{
    finding->kind = &finding_kinds[kind];
    identify(finding, finding->id, "");
}

static void replace_id(struct finding *finding, const char *id)
{
    AUTO_OBJECT struct finding *old = NEW(finding, .id = finding->id, .aliases = finding->aliases);
    text_set(&finding->id, id);
    strings_free(&finding->aliases);
    identity_absorb(finding, old, MAX_ALIASES);
}

static void regroup(struct finding *finding, const char *first, const char *second)
{
    g_autofree char *id = make_id(finding, first, second);
    replace_id(finding, id);
    objects_free(&finding->places);
    finding_keep_places(finding);
}

void regroup_by_subject(struct finding *finding, const char *subject)
{
    regroup(finding, subject, "wanders");
}

void regroup_by_python_line(struct finding *finding, const char *subject)
{
    const struct python_frame *python = finding->python;
    g_autofree char *line =
        g_strdup_printf("%s:%" PRId64, python_frame_function(python), python ? python->line : 0);
    regroup(finding, subject, line);
}

void regroup_by_function(struct finding *finding, const char *module, const char *function)
{
    g_autofree char *stem = module_stem(module);
    regroup(finding, stem, function);
}

void identity_share(struct finding *finding, const char *module, const char *cause)
{
    g_autofree char *stem = module_stem(module), *id = make_id(finding, stem, cause);
    add_alias(finding, id, MAX_ALIASES);
    finding_keep_places(finding);
}

void regroup_apart(struct finding *finding, const char *module, const char *cause)
{
    regroup_by_function(finding, module, cause);
    finding->is_split = true;
}

void regroup_by_race(struct finding *finding, const char *subject)
{
    /* The ids that it had for needing threads, before races were named. */
    if (finding_is(finding, KIND_EXCEPTION))
        regroup_by_python_line(finding, subject);
    else if (finding_is(finding, KIND_CRASH))
        regroup_by_subject(finding, subject);
    /* A static variable is its library's bug in any workload. Other memory is shared because of this one. */
    g_autofree char *place = race_place(finding->race);
    g_autofree char *id = hash_names("race", finding->race->memory == RACE_STATIC ? "" : subject, place);
    replace_id(finding, id);
    finding_keep_places(finding);
}

void identity_join(struct finding *finding, const struct finding *other, size_t most)
{
    identity_absorb(finding, other, most);
    struct race *race = finding->race;
    if (!race)
        return;
    AUTO(strings) kinds = {0}, harms = {0};
    strings_add(&kinds, other->kind->name);
    strings_add(&harms, other->race ? other->race->then : other->title);
    if (other->race) {
        strings_add_all(&kinds, WORDS_OF(other->race->kinds));
        strings_add_all(&harms, WORDS_OF(other->race->also));
    }
    list_foreach (kind, kinds)
        if (!text_equals(kind, finding->kind->name))
            strings_add_once(&race->kinds, "%s", kind);
    list_foreach (harm, harms)
        if (race->also.count < most && !text_equals(harm, race->then))
            strings_add_once(&race->also, "%s", harm);
}
