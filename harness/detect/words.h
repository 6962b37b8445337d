/* words.h: what signals and waits are called in findings, and how others speak of a lack of memory. */
#ifndef GILROY_DETECT_WORDS_H
#define GILROY_DETECT_WORDS_H

#include "util/text.h"

struct short_text words_signal(int number); /* "SIGSEGV" */
const char *words_crash(int number);        /* "segmentation fault" */
const char *words_wait(uint32_t wait_kind); /* "a mutex" */
bool words_speak_of_memory(const char *text);
/* Whether a process that ended with this signal and output gave up for lack of memory. */
bool words_end_in_oom(int signal, const char *output);

#endif
