/* report.h: a run's summary as people and CI systems read it. */
#ifndef GILROY_REPORT_REPORT_H
#define GILROY_REPORT_REPORT_H

#include <stdio.h>

#include "util/json.h"

/* The terminal: colour and live progress where `out` is one, plain lines in a log.
 * `folder` is the run's, for the commands to copy; it may be NULL. */
void terminal_progress(FILE *out, const json_t *scenario);
/* Replaces the progress line. */
void terminal_scenario(FILE *out, const json_t *scenario, const char *folder);
/* The closing lines: counts, notes, the seed and where the report is. */
void terminal_totals(FILE *out, const json_t *summary, const char *folder);
/* Every scenario, then the closing lines. */
void terminal_run(FILE *out, const json_t *summary, const char *folder);
/* One finding in full, whether or not it fails the run. */
void terminal_finding(FILE *out, const json_t *finding, const json_t *scenario, const char *folder);
/* The rows of history_list. */
void terminal_history(FILE *out, const json_t *rows);

/* A table of the scenarios, then a bug report for each finding but the minor ones. */
void markdown_print_run(FILE *out, const json_t *summary, const char *folder);
/* One bug report. `finding_folder` holds its reproducer; it may be NULL. */
void markdown_print_finding(FILE *out, const json_t *finding, const json_t *scenario,
                            const char *finding_folder);

/* Writes junit.xml and report.html into `folder`. */
bool report_write_files(const json_t *summary, const char *folder, struct error *err);
/* Whether `name` is one of those. */
bool report_is_file(const char *name);
/* Their contents. */
void junit_print(FILE *out, const json_t *summary, const char *folder);
void html_print(FILE *out, const json_t *summary, const char *folder);

#endif
