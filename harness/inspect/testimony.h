/* testimony.h: a still in the form in which a trial leaves its evidence, for the detectors. */
#ifndef GILROY_INSPECT_TESTIMONY_H
#define GILROY_INSPECT_TESTIMONY_H

#include "evidence/evidence.h"
#include "inspect/still.h"

/* Its log has a RECORD_THREAD for each of the still's threads, in order. The caller frees it, and before that
 * keeps the libraries, whose paths it borrows. */
struct trial_evidence testimony_take(struct still *still);

#endif
