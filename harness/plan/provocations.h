/* provocations.h: the threads and schedule that suit each way of provoking. Pure. */
#ifndef GILROY_PLAN_PROVOCATIONS_H
#define GILROY_PLAN_PROVOCATIONS_H

#include "plan/trial.h"

/* Those of the `chosen` ways that can do with one inference thread. */
uint32_t provocations_for_one_thread(uint32_t chosen);
/* The way whose turn it is. `chosen` has at least one. */
enum way provocation_in_turn(uint32_t chosen, int64_t turn);
/* Gives the trial that way. One inference thread becomes several unless the mix is single-threaded, and a
 * mixed schedule a definite one. */
void provocation_shape(struct trial *trial, uint32_t chosen, int64_t turn);

#endif
