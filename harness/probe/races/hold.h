/* hold.h: stops a thread at the write that the instructions name, by breakpoints on it and after it, and
 * lets the second thread run. One that has the GIL is stopped where that may next change hands. */
#ifndef GILROY_PROBE_RACES_HOLD_H
#define GILROY_PROBE_RACES_HOLD_H

/* After age_take_snapshot. Does nothing where this process has no such code. */
void hold_begin(void);
/* For an inference thread, wherever the GIL may change hands. */
void hold_reach_switch(void);
void hold_end(void);

#endif
