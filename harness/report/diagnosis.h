/* diagnosis.h: one finding as aligned lines of text, for the terminal and for junit.xml. */
#ifndef GILROY_REPORT_DIAGNOSIS_H
#define GILROY_REPORT_DIAGNOSIS_H

#include "report/printer.h"
#include "report/wording.h"

enum { ROW_INDENT = 4 };

/* With their labels and asides aligned. */
void diagnosis_print_rows(const struct printer *printer, const struct rows *rows, int indent);
/* The title, facts, notes, last output and the command to replay it. `folder` is the run's, or NULL. */
void diagnosis_print(const struct printer *printer, const struct finding *finding, const char *folder);

#endif
