/* narration.h: what a search prints as it goes. */
#ifndef GILROY_BISECT_NARRATION_H
#define GILROY_BISECT_NARRATION_H

#include "bisect/journal.h"
#include "bisect/sought.h"
#include "report/printer.h"
#include "results/run_folder.h"

void narration_range(const struct printer *printer, const struct revisions *revisions);
void narration_sought(const struct printer *printer, const struct sought *sought);
/* The journal has taken the batch in. */
void narration_batch(const struct printer *printer, const struct journal *journal, const struct batch *batch);
void narration_answer(const struct printer *printer, const struct run_folder *run);

#endif
