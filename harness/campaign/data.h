/* data.h: the files other than Python sources that a workload read. They may be private, so a finding holds
 * their paths and hashes, and a replay finds them again. */
#ifndef GILROY_CAMPAIGN_DATA_H
#define GILROY_CAMPAIGN_DATA_H

#include "results/finding_record.h"

/* A new object; or NULL for what is no readable file. Call with the subject's lock. */
struct data_file *data_describe(const char *path, const char *place);
/* Hidden files are where credentials are kept, so these are never copied. */
bool data_is_hidden(const char *place);

/* Zeroed to begin with. */
struct found_data {
    char *folder;           /* a temporary copy of the finding's, with links to the files; or NULL */
    struct strings lacking; /* a sentence for each file that is missing or changed */
    struct strings rebuilt; /* and for each library that has changed, which is used all the same */
};
/* Also removes the folder. */
void found_data_free(struct found_data *found);

/* Looks for each file in the finding's folder, and then where it was. Fails, naming them, where files are
 * lacking; but a trial may do without a hidden file or a library, so those are only listed. */
bool data_find(struct found_data *found, const struct data_files *files, const char *finding_folder,
               struct error *err);

#endif
