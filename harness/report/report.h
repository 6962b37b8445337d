/* report.h: a run's summary as people and CI systems read it. */
#ifndef GILROY_REPORT_REPORT_H
#define GILROY_REPORT_REPORT_H

#include <stdio.h>

#include "results/run_folder.h"
#include "util/json.h"

void json_terminal_progress(FILE *out, const json_t *scenario);
void json_terminal_scenario(FILE *out, const json_t *scenario, const char *folder);
void json_terminal_totals(FILE *out, const json_t *summary, const char *folder);
void json_terminal_run(FILE *out, const json_t *summary, const char *folder);
void json_terminal_finding(FILE *out, const json_t *finding, const json_t *scenario, const char *folder);
/* The rows of history_list. */
void terminal_history(FILE *out, const json_t *rows);

/* A table of the scenarios, then a bug report for each finding but the minor ones. */
void markdown_print_run(FILE *out, const json_t *summary, const char *folder);
/* One bug report. `finding_folder` holds its reproducer; it may be NULL. */
void markdown_print_finding(FILE *out, const json_t *finding, const json_t *scenario,
                            const char *finding_folder);

/* Writes junit.xml and report.html into `folder`. */
bool report_write_files(const json_t *summary, const char *folder, struct error *err);
/* Writes those, and then the summary. */
bool report_finish_run(struct run_folder *run, struct error *err);
/* Their contents. */
void junit_print(FILE *out, const json_t *summary, const char *folder);
void html_print(FILE *out, const json_t *summary, const char *folder);

#endif
