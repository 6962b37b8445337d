/* input.h: gives every trial of an unchanged program the same standard input: gilroy's own, from where that
 * stood. Only what some trial reads is used up. Safe on any thread. */
#ifndef GILROY_PROCESS_INPUT_H
#define GILROY_PROCESS_INPUT_H

#include "util/text.h"

/* Before any trial. Until it is called there is nothing to give. */
void input_share(void);
/* By a trial whose input has been closed. */
bool input_was_read(void);

struct input;
/* Leaves `input` NULL where there is nothing to give twice, as with a terminal. */
bool input_open(struct input **input, struct error *err);
/* The trial's end of it. */
int input_descriptor(const struct input *input);
/* Takes NULL. */
void input_close(struct input *input);

#endif
