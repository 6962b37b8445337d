/* report.h: the files that a run's folder holds for people and CI systems. */
#ifndef GILROY_REPORT_REPORT_H
#define GILROY_REPORT_REPORT_H

#include "results/run_folder.h"

/* Writes junit.xml and report.html into `folder`. */
bool report_write_files(const struct summary *summary, const char *folder, struct error *err);
/* Writes those, and then the summary. */
bool report_finish_run(struct run_folder *run, struct error *err);

#endif
