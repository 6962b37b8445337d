#include "compare/golden.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "compare/case.h"
#include "util/files.h"

#define FIRST_VARIANT "default"

static char *path_in_case(const char *folder, const char *params, const char *name)
{
    g_autofree char *case_name = case_folder_name(params), *case_folder = path_join(folder, case_name);
    return path_join(case_folder, name);
}

static void add_if_variant(struct strings *variants, const char *case_folder, const char *name)
{
    g_autofree char *manifest = g_strconcat(case_folder, name, "/" GOLDEN_MANIFEST, NULL);
    if (name[0] != '.' && path_exists(manifest))
        list_add(variants, path_folder(manifest));
}

/* Their folders: the first, and then the others by name. */
static struct strings list_variants(const char *folder, const char *params)
{
    g_autofree char *case_folder = path_in_case(folder, params, "");
    AUTO(strings) names = folder_list(case_folder);
    struct strings variants = {0};
    add_if_variant(&variants, case_folder, FIRST_VARIANT);
    list_foreach (name, names)
        if (!text_equals(name, FIRST_VARIANT))
            add_if_variant(&variants, case_folder, name);
    return variants;
}

static void say_missing(const char *folder, const char *params, const char *what, const char *name,
                        struct error *err)
{
    g_autofree char *label = case_label(params);
    error_set(err, "no golden for the %s \"%.100s\" (%s) in %s", what, name, label, folder);
}

static bool is_nearer(const struct stored_check *one, const struct stored_check *other)
{
    if (one->status != other->status)
        return one->status > other->status;
    return one->status == GOLDEN_MATCHES ? one->comparison.nearness.used < other->comparison.nearness.used
                                         : one->comparison.distance < other->comparison.distance;
}

struct stored_check golden_check_output(const char *folder, const char *params, const char *name,
                                        const struct tensor *actual, struct tolerance tolerance)
{
    AUTO(strings) variants = list_variants(folder, params);
    struct stored_check best = {.status = GOLDEN_MISSING};
    say_missing(folder, params, "output", name, &best.cause);
    for (size_t i = 0; i < variants.count; i++) {
        AUTO(manifest) manifest = {0};
        struct stored_check found = {.status = GOLDEN_MISSING};
        if (!manifest_read_golden(variants.items[i], name, &manifest, &found.cause))
            found.status = GOLDEN_UNREADABLE;
        else if (manifest.outputs.count)
            found = stored_check(variants.items[i], manifest.outputs.items[0], actual, tolerance);
        found.variant = i;
        bool better = is_nearer(&found, &best);
        tensor_free(better ? &best.expected : &found.expected);
        if (better)
            best = found;
        if (best.status == GOLDEN_MATCHES && best.comparison.nearness.used <= 0)
            break;
    }
    return best;
}

enum golden_status golden_check_attributes(const char *folder, const char *params,
                                           const struct operator_attributes *actual,
                                           struct attribute_changes *changes, struct error *err)
{
    AUTO(strings) variants = list_variants(folder, params);
    enum golden_status best = GOLDEN_MISSING;
    *changes = (struct attribute_changes){0};
    say_missing(folder, params, "attributes of", actual->name, err);
    for (size_t i = 0; best != GOLDEN_MATCHES && i < variants.count; i++) {
        AUTO(manifest) manifest = {0};
        if (!manifest_read_golden(variants.items[i], actual->name, &manifest, err))
            best = GOLDEN_UNREADABLE;
        if (!manifest.operators.count)
            continue;
        struct attribute_changes found = compare_attributes(manifest.operators.items[0], actual);
        best = found.count ? MAX(best, GOLDEN_DIFFERS) : GOLDEN_MATCHES;
        bool fewer = !changes->count || found.count < changes->count;
        objects_free(fewer ? changes : &found);
        if (fewer)
            *changes = found;
    }
    if (best != GOLDEN_DIFFERS)
        objects_free(changes);
    return best;
}

struct environment *golden_environment(const char *folder, const char *params, size_t variant)
{
    AUTO(strings) variants = list_variants(folder, params);
    return variant < variants.count ? manifest_read_environment(variants.items[variant]) : NULL;
}

struct strings golden_output_names(const char *folder, const char *params)
{
    AUTO(strings) variants = list_variants(folder, params);
    struct strings names = {0};
    list_foreach (variant, variants) {
        AUTO(manifest) manifest = {0};
        AUTO(strings) earlier = names;
        names = (struct strings){0};
        manifest_read_golden(variant, NULL, &manifest, IGNORED); /* the checks report it */
        list_foreach (output, manifest.outputs)
            if (variant == variants.items[0] || strings_contain(&earlier, output->name))
                strings_add(&names, output->name);
    }
    return names;
}

/* New files are written to a draft folder and moved into place only once all are whole, so a full disk
 * changes nothing. */
struct revision {
    const char *old_folder; /* the variant that it starts from */
    char *draft;
    struct manifest old, new;
    struct strings changes; /* in words */
};

static void revision_free(struct revision *revision)
{
    if (revision->draft)
        folder_remove(revision->draft);
    g_free(revision->draft);
    manifest_free(&revision->old);
    manifest_free(&revision->new);
    strings_free(&revision->changes);
}

/* NULL where the stored output already is this one, as finely as it was asked to be. */
static char *why_outdated(const char *folder, const struct stored_output *stored,
                          const struct named_tensor *output)
{
    struct stored_check check = stored_check(folder, stored, &output->tensor, TOLERANCE_EXACT);
    tensor_free(&check.expected);
    if (check.status == GOLDEN_MATCHES)
        return output->exact && check.rounding > 0 ? g_strdup("now stored exactly, as its tolerance needs")
                                                   : NULL;
    return g_strdup(check.status == GOLDEN_DIFFERS ? check.comparison.summary
                                                   : "the old file was missing or unreadable");
}

static bool revise_output(struct revision *revision, const struct named_tensor *output, struct error *err)
{
    const struct stored_output *old = objects_find(revision->old.outputs, output->name);
    g_autofree char *why = old ? why_outdated(revision->old_folder, old, output) : NULL;
    if (old && !why) {
        list_add(&revision->new.outputs, object_copy(old));
        return true;
    }
    enum image_storage storage = image_storage(&output->tensor, output->exact);
    struct stored_output *stored =
        folder_make(revision->draft, err)
            ? stored_save(revision->draft, output->name, &output->tensor, storage, err)
            : NULL;
    if (!stored)
        return false;
    list_add(&revision->new.outputs, stored);
    strings_add_once(&revision->changes, "%s %s: %s", old ? "changed" : "added", stored->name,
                     old ? why : stored->type);
    return true;
}

static void revise_attributes(struct revision *revision, const struct operator_attributes *actual)
{
    const struct operator_attributes *old = objects_find(revision->old.operators, actual->name);
    AUTO(attribute_changes) changes = compare_attributes(old ? old : actual, actual);
    if (!old)
        strings_add_once(&revision->changes, "added the attributes of %s", actual->name);
    list_foreach (change, changes)
        strings_add_once(&revision->changes, "changed %s.%s: %.200s, was %.200s", actual->name, change->name,
                         change->actual ? change->actual : "(none)",
                         change->expected ? change->expected : "(none)");
    list_add(&revision->new.operators, object_copy(old && !changes.count ? old : actual));
}

static bool revise(struct revision *revision, const char *folder, const struct case_outputs *outputs,
                   struct error *err)
{
    g_autofree char *name = g_strdup_printf(".gilroy-%ld.draft", syscall(SYS_gettid));
    revision->draft = path_in_case(folder, outputs->params, name);
    folder_remove(revision->draft);
    list_foreach (output, outputs->tensors)
        if (!objects_find(revision->new.outputs, output->name) && !revise_output(revision, output, err))
            return false;
    list_foreach (each, outputs->operators)
        revise_attributes(revision, each);
    return true;
}

static struct strings files_of(const struct manifest *manifest)
{
    struct strings files = {0};
    list_foreach (output, manifest->outputs) {
        if (stored_is_own_file(output->file))
            strings_add(&files, output->file);
        if (stored_is_own_file(output->preview))
            strings_add(&files, output->preview);
    }
    return files;
}

static bool move(const char *from, const char *to, struct error *err)
{
    return rename(from, to) == 0 || error_errno(err, "cannot write %s", to);
}

static bool move_from_draft(const struct revision *revision, const char *name, struct error *err)
{
    g_autofree char *from = path_join(revision->draft, name), *to = path_join(revision->old_folder, name);
    return move(from, to, err);
}

/* Files that gilroy did not write, such as a README, stay. */
static bool replace_variant(const struct revision *revision, struct error *err)
{
    if (!path_exists(revision->old_folder))
        return move(revision->draft, revision->old_folder, err);
    AUTO(strings) fresh = folder_list(revision->draft), had = files_of(&revision->old),
                  kept = files_of(&revision->new);
    list_foreach (name, fresh)
        if (!text_equals(name, GOLDEN_MANIFEST) && !move_from_draft(revision, name, err))
            return false;
    if (!move_from_draft(revision, GOLDEN_MANIFEST, err))
        return false;
    list_foreach (name, had) {
        g_autofree char *path = path_join(revision->old_folder, name);
        if (!strings_contain(&kept, name))
            unlink(path);
    }
    return true;
}

/* Returns true, as the last step of a write that went well. */
static bool say(FILE *log, const char *params, const char *verb, const char *folder, struct strings changes)
{
    g_autofree char *label = case_label(params);
    if (log)
        fprintf(log, "%s: %s %s\n", label, verb, folder);
    for (size_t i = 0; log && i < changes.count; i++)
        fprintf(log, "  %s\n", text_one_line(changes.items[i]));
    return true;
}

bool golden_update(const char *folder, const char *variant, const struct case_outputs *outputs,
                   const struct provenance *provenance, FILE *log, struct error *err)
{
    g_autofree char *name = case_file_name(variant ? variant : FIRST_VARIANT);
    g_autofree char *target = path_in_case(folder, outputs->params, name);
    AUTO(revision) revision = {.old_folder = target};
    bool existed = manifest_read_golden(target, NULL, &revision.old, err);
    /* Broken JSON, as a merge leaves it, is simply replaced. JSON of another format is refused. */
    if ((!existed && manifest_is_json(target)) || !revise(&revision, folder, outputs, err))
        return false;
    list_foreach (output, revision.old.outputs)
        if (!objects_find(revision.new.outputs, output->name))
            strings_add_once(&revision.changes, "removed %s", output->name);
    list_foreach (each, revision.old.operators)
        if (!objects_find(revision.new.operators, each->name))
            strings_add_once(&revision.changes, "removed the attributes of %s", each->name);
    if (existed && !revision.changes.count)
        return say(log, outputs->params, "no change in", target, revision.changes);
    return manifest_write_golden(revision.draft, &revision.new, outputs->params, provenance, err) &&
           replace_variant(&revision, err) &&
           say(log, outputs->params, existed ? "updated" : "recorded", target, revision.changes);
}

static void keep_the_rest(struct revision *revision)
{
    list_foreach (output, revision->old.outputs)
        if (!objects_find(revision->new.outputs, output->name))
            list_add(&revision->new.outputs, object_copy(output));
    list_foreach (each, revision->old.operators)
        if (!objects_find(revision->new.operators, each->name))
            list_add(&revision->new.operators, object_copy(each));
}

/* Completes the draft with the files that it shares with the old variant, and makes it a new one. */
static bool add_variant(const struct revision *revision, const char *target, struct error *err)
{
    AUTO(strings) files = files_of(&revision->new);
    list_foreach (name, files) {
        g_autofree char *from = path_join(revision->old_folder, name), *to = path_join(revision->draft, name);
        if (!path_exists(to) && path_exists(from) && !file_copy(from, to, err))
            return false;
    }
    return move(revision->draft, target, err);
}

static bool variant_holds(const char *folder, const struct case_outputs *outputs)
{
    AUTO(revision) revision = {.old_folder = folder};
    if (!manifest_read_golden(folder, NULL, &revision.old, IGNORED))
        return false;
    list_foreach (output, outputs->tensors) {
        const struct stored_output *stored = objects_find(revision.old.outputs, output->name);
        g_autofree char *why = stored ? why_outdated(folder, stored, output) : NULL;
        if (!stored || why)
            return false;
    }
    list_foreach (each, outputs->operators)
        revise_attributes(&revision, each);
    return !revision.changes.count;
}

bool golden_approve(const char *folder, const char *variant, const struct case_outputs *outputs,
                    const struct provenance *provenance, FILE *log, struct error *err)
{
    AUTO(strings) variants = list_variants(folder, outputs->params);
    list_foreach (each, variants)
        if (variant_holds(each, outputs))
            return say(log, outputs->params, "already approved as", each, (struct strings){0});
    g_autofree char *name = case_file_name(variant ? variant : "approved");
    g_autofree char *base = path_in_case(folder, outputs->params, name);
    g_autoptr(GString) target = g_string_new(base);
    for (int number = 2; path_exists(target->str); number++)
        g_string_printf(target, "%s-%d", base, number);
    AUTO(revision) revision = {.old_folder = variants.count ? variants.items[0] : target->str};
    if ((variants.count && !manifest_read_golden(revision.old_folder, NULL, &revision.old, err)) ||
        !revise(&revision, folder, outputs, err))
        return false;
    keep_the_rest(&revision);
    return manifest_write_golden(revision.draft, &revision.new, outputs->params, provenance, err) &&
           add_variant(&revision, target->str, err) &&
           say(log, outputs->params, "approved", target->str, revision.changes);
}
