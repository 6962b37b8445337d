/* files.h: paths and whole files. The caller frees returned strings. */
#ifndef GILROY_UTIL_FILES_H
#define GILROY_UTIL_FILES_H

#include <sys/types.h>

#include "util/text.h"

/* An absolute `name` is returned as it is. */
char *path_join(const char *folder, const char *name);
/* Resolves against the working directory. Links stay: a venv's python is one. */
char *path_absolute(const char *path);
char *path_folder(const char *path);
/* Points into `path`. */
const char *path_name(const char *path);
/* What follows `folder` and a slash in `path`, or NULL. Points into `path`. */
const char *path_below(const char *folder, const char *path);
char *path_stem(const char *path);
bool path_exists(const char *path);
bool path_is_folder(const char *path);

/* Closes a local descriptor, unless it is negative, when it goes out of scope. errno stays. */
#define AUTO_CLOSE __attribute__((cleanup(descriptor_close)))
void descriptor_close(const int *fd);

/* The contents with a NUL after them, or NULL. A file larger than `limit` is refused. `size` may be NULL. */
char *file_read(const char *path, size_t limit, size_t *size, struct error *err);
/* Reads the start of a small file, such as one under /proc, as a string. Returns its length or -1. */
ssize_t file_peek(const char *path, char *buffer, size_t capacity);
/* Atomic: whenever the process dies, `path` holds the old contents or the new. */
bool file_write(const char *path, const void *data, size_t size, struct error *err);
bool file_copy(const char *from, const char *to, struct error *err);
/* Words to add to the error for a file that is not what its name says, or "". Not to be freed. */
const char *file_kind_hint(const void *bytes, size_t size);

/* Makes parents too; an existing folder is fine. */
bool folder_make(const char *path, struct error *err);
/* Sorted names, without "." and "..". Empty where the folder can't be read. */
struct strings folder_list(const char *path);
/* Removes a file or a tree, following no links. */
void folder_remove(const char *path);

/* The running executable. */
char *path_of_self(void);
/* One of gilroy's own parts: beside the executable in a build, under ../lib/gilroy when installed. */
char *path_of_part(const char *name);

#endif
