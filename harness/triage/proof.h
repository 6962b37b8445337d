/* proof.h: whether the harm that a hold did is one write's doing. It is where the two threads' passes do none
 * apart, nor with the hold on the other side of that write, and where the second thread touches that memory.
 */
#ifndef GILROY_TRIAGE_PROOF_H
#define GILROY_TRIAGE_PROOF_H

#include "plan/hunt.h"

/* Whether it is of a kind that a race gives. */
bool proof_applies_to(const struct sighting *sighting);
/* The same, and the two passes do not give it apart. May run a trial. */
bool proof_is_harm(const struct rerunner *rerunner, bool warm, const struct sighting *sighting);

/* Whether a harm of this trial would call for a proof that has not been tried. */
bool proof_is_due(const struct hunt *hunt, const struct trial *trial);
/* For a hold that has done harm, at the `nth` write of its instruction. Marks the hunt's writes as solved or
 * refuted, and adds to its races. */
void proof_try(const struct rerunner *rerunner, const struct trial *trial, uint64_t nth,
               const struct finding *harm);
/* The first race that has been seen to do this harm, or NULL. */
struct solved_race *proof_find_by_harm(const struct hunt *hunt, const struct finding *finding);

/* The write at which the trial's first thread was held, counted from 1; or 0. */
uint64_t proof_held_at(const struct observation *seen);
/* The first sighting that is a harm, where a thread was held; or NULL. */
struct sighting *proof_find_harm(const struct rerunner *rerunner, bool warm, const struct observation *seen);
#endif
