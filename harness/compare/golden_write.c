/* golden_write.c: records and approves goldens. New files are written to a draft folder and moved into place
 * only once all are whole, so a full disk changes nothing. */
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "compare/names.h"
#include "compare/stored.h"
#include "compare/variant.h"
#include "util/files.h"

static const char *const file_keys[] = {"file", "preview"};

struct revision {
    const char *old_folder; /* the variant that it starts from */
    json_t *old;            /* that one's manifest, or NULL */
    char *draft;
    json_t *manifest;
    struct strings changes; /* in words */
};

/* Whether the stored output already is this one, as finely as it was asked to be. */
static bool is_current(const char *folder, const json_t *entry, const struct named_tensor *output,
                       struct comparison *comparison)
{
    struct error err;
    struct tensor expected;
    enum golden_status status =
        stored_check(folder, entry, &output->tensor, TOLERANCE_EXACT, &expected, comparison, &err);
    tensor_free(&expected);
    if (status == GOLDEN_MISSING || status == GOLDEN_UNREADABLE)
        snprintf(comparison->summary, sizeof comparison->summary, "the old file was missing or unreadable");
    if (status != GOLDEN_MATCHES || !output->exact)
        return status == GOLDEN_MATCHES;
    double rounding = 0;
    bool exact = stored_load(folder, entry, &expected, &rounding, &err) && rounding == 0;
    tensor_free(&expected);
    snprintf(comparison->summary, sizeof comparison->summary, "now stored exactly, as its tolerance needs");
    return exact;
}

static bool revise_output(struct revision *revision, const struct named_tensor *output, struct error *err)
{
    struct comparison comparison = {0};
    json_t *old = variant_find(revision->old, "outputs", output->name);
    bool current = old && is_current(revision->old_folder, old, output, &comparison);
    if (!current && !folder_make(revision->draft, err))
        return false;
    json_t *entry = current ? json_incref(old) : stored_save(revision->draft, output, true, err);
    if (!entry)
        return false;
    char *key = stored_key(output->name);
    if (!current)
        list_add(&revision->changes,
                 g_strdup_printf("%s %s: %s", old ? "changed" : "added", key,
                                 old ? comparison.summary : json_get_text(entry, "type")));
    json_object_set_new(json_table(revision->manifest, "outputs"), key, entry);
    free(key);
    return true;
}

static const char *side_of(const json_t *difference, const char *side)
{
    return json_is_null(json_object_get(difference, side)) ? "(none)" : json_get_text(difference, side);
}

static void revise_attributes(struct revision *revision, const char *name, const json_t *attributes)
{
    const json_t *old = variant_find(revision->old, "attributes", name);
    json_t *differences = json_array();
    size_t count = old ? compare_attributes(name, old, attributes, differences) : 0;
    if (!old)
        list_add(&revision->changes, g_strdup_printf("added the attributes of %s", name));
    for (size_t i = 0; i < count; i++) {
        const json_t *difference = json_array_get(differences, i);
        list_add(&revision->changes,
                 g_strdup_printf("changed %s.%s: %.200s, was %.200s", name, json_get_text(difference, "name"),
                                 side_of(difference, "actual"), side_of(difference, "expected")));
    }
    json_object_set_new(json_table(revision->manifest, "attributes"), name,
                        json_deep_copy(old && !count ? old : attributes));
    json_decref(differences);
}

/* What the old manifest has and the new one lacks is kept, or else noted as removed. */
static void settle_absent(struct revision *revision, const char *section, const char *phrase, bool keep)
{
    json_t *present = json_table(revision->manifest, section), *value;
    const char *name;
    json_object_foreach (json_object_get(revision->old, section), name, value) {
        if (json_object_get(present, name))
            continue;
        if (keep)
            json_object_set(present, name, value);
        else
            list_add(&revision->changes, g_strdup_printf("removed %s%s", phrase, name));
    }
}

static bool revise(struct revision *revision, const char *case_folder, const struct case_outputs *outputs,
                   const json_t *provenance, bool keep_absent, struct error *err)
{
    revision->draft = g_strdup_printf("%s/.gilroy-%ld.draft", case_folder, syscall(SYS_gettid));
    folder_remove(revision->draft);
    revision->manifest =
        json_pack("{si so so s{} s{}}", "format", MANIFEST_FORMAT, "params",
                  outputs->params ? json_deep_copy(outputs->params) : json_object(), "provenance",
                  provenance ? json_deep_copy(provenance) : json_object(), "outputs", "attributes");
    for (size_t i = 0; i < outputs->count; i++)
        if (!variant_find(revision->manifest, "outputs", outputs->outputs[i].name) &&
            !revise_output(revision, &outputs->outputs[i], err))
            return false;
    const char *name;
    json_t *attributes;
    json_object_foreach (outputs->attributes, name, attributes)
        revise_attributes(revision, name, attributes);
    settle_absent(revision, "outputs", "", keep_absent);
    settle_absent(revision, "attributes", "the attributes of ", keep_absent);
    return true;
}

static void revision_clear(struct revision *revision)
{
    if (revision->draft)
        folder_remove(revision->draft);
    free(revision->draft);
    json_decref(revision->old);
    json_decref(revision->manifest);
    strings_free(&revision->changes);
}

static struct strings files_of(const json_t *manifest)
{
    struct strings files = {0};
    const char *name;
    json_t *entry;
    json_object_foreach (json_object_get(manifest, "outputs"), name, entry)
        for (size_t i = 0; i < COUNT_OF(file_keys); i++)
            if (stored_file(entry, file_keys[i]))
                strings_add(&files, stored_file(entry, file_keys[i]));
    return files;
}

static bool write_manifest(const struct revision *revision, struct error *err)
{
    char *path = path_join(revision->draft, MANIFEST_FILE);
    bool ok = folder_make(revision->draft, err) && json_write(path, revision->manifest, err);
    free(path);
    return ok;
}

static bool move_file(const char *from_folder, const char *to_folder, const char *name, struct error *err)
{
    char *from = path_join(from_folder, name), *to = path_join(to_folder, name);
    bool ok = rename(from, to) == 0 || error_errno(err, "cannot write %s", to);
    free(from);
    free(to);
    return ok;
}

/* Files that gilroy did not write, such as a README, stay. */
static bool replace_variant(const struct revision *revision, struct error *err)
{
    const char *target = revision->old_folder;
    if (!path_exists(target))
        return rename(revision->draft, target) == 0 || error_errno(err, "cannot write %s", target);
    struct strings fresh = folder_list(revision->draft), had = files_of(revision->old);
    struct strings kept = files_of(revision->manifest);
    bool ok = true;
    for (size_t i = 0; ok && i < fresh.count; i++)
        ok = strcmp(fresh.items[i], MANIFEST_FILE) == 0 ||
             move_file(revision->draft, target, fresh.items[i], err);
    ok = ok && move_file(revision->draft, target, MANIFEST_FILE, err);
    for (size_t i = 0; ok && i < had.count; i++) {
        char *path = path_join(target, had.items[i]);
        if (!strings_contain(&kept, had.items[i]))
            unlink(path);
        free(path);
    }
    strings_free(&fresh);
    strings_free(&had);
    strings_free(&kept);
    return ok;
}

static void say(FILE *log, const json_t *params, const char *verb, const char *folder,
                struct strings *changes)
{
    if (!log)
        return;
    char *label = case_label(params);
    fprintf(log, "%s: %s %s\n", label, verb, folder);
    for (size_t i = 0; i < changes->count; i++) {
        for (char *at = changes->items[i]; *at; at++)
            if ((unsigned char)*at < ' ')
                *at = ' ';
        fprintf(log, "  %s\n", changes->items[i]);
    }
    free(label);
}

/* Broken JSON, as a merge leaves it, is simply replaced. JSON of another format is refused. */
static bool read_replaceable(struct revision *revision, struct error *err)
{
    struct error broken;
    revision->old = variant_read(revision->old_folder, err);
    char *path = path_join(revision->old_folder, MANIFEST_FILE);
    json_t *foreign = revision->old ? NULL : json_read(path, &broken);
    bool replaceable = !foreign;
    json_decref(foreign);
    free(path);
    return replaceable;
}

static char *folder_for(const char *case_folder, const char *variant)
{
    char *name = name_for_text(variant), *path = path_join(case_folder, name);
    free(name);
    return path;
}

bool golden_update(const char *folder, const char *variant, const struct case_outputs *outputs,
                   const json_t *provenance, FILE *log, struct error *err)
{
    char *case_folder = variant_case_folder(folder, outputs->params);
    char *target = folder_for(case_folder, variant ? variant : FIRST_VARIANT);
    struct revision revision = {.old_folder = target};
    bool ok =
        read_replaceable(&revision, err) && revise(&revision, case_folder, outputs, provenance, false, err);
    bool unchanged = revision.old && !revision.changes.count;
    ok = ok && (unchanged || (write_manifest(&revision, err) && replace_variant(&revision, err)));
    if (ok)
        say(log, outputs->params,
            unchanged      ? "no change in"
            : revision.old ? "updated"
                           : "recorded",
            target, &revision.changes);
    revision_clear(&revision);
    free(target);
    free(case_folder);
    return ok;
}

/* Completes the draft with the files that it shares with the old variant, and makes it a new one. */
static bool add_variant(const struct revision *revision, const char *target, struct error *err)
{
    struct strings files = files_of(revision->manifest);
    bool ok = write_manifest(revision, err);
    for (size_t i = 0; ok && i < files.count; i++) {
        char *from = path_join(revision->old_folder, files.items[i]),
             *to = path_join(revision->draft, files.items[i]);
        ok = path_exists(to) || !path_exists(from) || file_copy(from, to, err);
        free(from);
        free(to);
    }
    strings_free(&files);
    return ok && (rename(revision->draft, target) == 0 || error_errno(err, "cannot write %s", target));
}

static bool variant_holds(const char *folder, const struct case_outputs *outputs)
{
    struct error err;
    struct comparison comparison;
    json_t *manifest = variant_read(folder, &err), *attributes;
    const char *name;
    bool holds = manifest;
    for (size_t i = 0; holds && i < outputs->count; i++) {
        const json_t *entry = variant_find(manifest, "outputs", outputs->outputs[i].name);
        holds = entry && is_current(folder, entry, &outputs->outputs[i], &comparison);
    }
    json_object_foreach (outputs->attributes, name, attributes) {
        const json_t *stored = variant_find(manifest, "attributes", name);
        holds = holds && stored && !compare_attributes(name, stored, attributes, NULL);
    }
    json_decref(manifest);
    return holds;
}

static char *unused_folder(const char *case_folder, const char *variant)
{
    char *base = folder_for(case_folder, variant), *path = g_strdup(base);
    for (int number = 2; path_exists(path); number++) {
        free(path);
        path = g_strdup_printf("%s-%d", base, number);
    }
    free(base);
    return path;
}

bool golden_approve(const char *folder, const char *variant, const struct case_outputs *outputs,
                    const json_t *provenance, FILE *log, struct error *err)
{
    struct strings variants = variant_list(folder, outputs->params);
    for (size_t i = 0; i < variants.count; i++) {
        if (variant_holds(variants.items[i], outputs)) {
            say(log, outputs->params, "already approved as", variants.items[i], &(struct strings){0});
            strings_free(&variants);
            return true;
        }
    }
    char *case_folder = variant_case_folder(folder, outputs->params);
    char *target = unused_folder(case_folder, variant ? variant : "approved");
    struct revision revision = {.old_folder = variants.count ? variants.items[0] : target};
    revision.old = variants.count ? variant_read(revision.old_folder, err) : NULL;
    bool ok = (revision.old || !variants.count) &&
              revise(&revision, case_folder, outputs, provenance, true, err) &&
              add_variant(&revision, target, err);
    if (ok)
        say(log, outputs->params, "approved", target, &revision.changes);
    revision_clear(&revision);
    strings_free(&variants);
    free(target);
    free(case_folder);
    return ok;
}
