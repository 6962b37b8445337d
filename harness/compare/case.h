/* case.h: a case is the JSON text of its parameters: an object, whose reals have all their digits. NULL is
 * the empty one. Pure; the caller frees what is returned. */
#ifndef GILROY_COMPARE_CASE_H
#define GILROY_COMPARE_CASE_H

#include "util/text.h"

/* From what a workload gave as its case of that number. */
char *case_normalise(const char *json, size_t number);
bool case_is_empty(const char *params);
/* In few words: "64×96" for a height and a width, else "size=32, mode=fast". */
char *case_label(const char *params);

/* The names of a case's folder, and of the variants and outputs in it. They are readable, safe on any file
 * system, and different for different things, even where capitals are ignored. The order of keys does not
 * count. */
char *case_folder_name(const char *params);
char *case_file_name(const char *text);

#endif
