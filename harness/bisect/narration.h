/* narration.h: what a search prints as it goes. */
#ifndef GILROY_BISECT_NARRATION_H
#define GILROY_BISECT_NARRATION_H

#include "bisect/journal.h"
#include "bisect/sought.h"
#include "report/printer.h"

void narration_hunt(const struct printer *printer, const struct hunt *hunt);
/* The journal has taken the batch in. */
void narration_batch(const struct printer *printer, const struct journal *journal, const json_t *batch);
void narration_answer(const struct printer *printer, const json_t *summary, const char *folder);

#endif
