#include "compare/variant.h"

#include <stdlib.h>
#include <string.h>

#include "compare/names.h"
#include "compare/stored.h"
#include "util/files.h"

char *variant_case_folder(const char *folder, const json_t *params)
{
    char *name = name_for_case(params), *path = path_join(folder, name);
    free(name);
    return path;
}

static void add_if_variant(struct strings *variants, const char *case_folder, const char *name)
{
    char *manifest = g_strdup_printf("%s/%s/" MANIFEST_FILE, case_folder, name);
    if (name[0] != '.' && path_exists(manifest))
        list_add(variants, path_folder(manifest));
    free(manifest);
}

struct strings variant_list(const char *folder, const json_t *params)
{
    char *case_folder = variant_case_folder(folder, params);
    struct strings names = folder_list(case_folder), variants = {0};
    add_if_variant(&variants, case_folder, FIRST_VARIANT);
    for (size_t i = 0; i < names.count; i++)
        if (strcmp(names.items[i], FIRST_VARIANT) != 0)
            add_if_variant(&variants, case_folder, names.items[i]);
    strings_free(&names);
    free(case_folder);
    return variants;
}

json_t *variant_read(const char *variant_folder, struct error *err)
{
    char *path = path_join(variant_folder, MANIFEST_FILE);
    json_t *manifest = json_read_versioned(path, MANIFEST_FORMAT, err);
    free(path);
    return manifest;
}

json_t *variant_find(const json_t *manifest, const char *section, const char *name)
{
    char *key = stored_key(name);
    json_t *found = json_object_get(json_object_get(manifest, section), key);
    free(key);
    return found;
}
