/* program.h: what runs beside an unchanged program. All of it needs the GIL. */
#ifndef GILROY_PROBE_ENTRY_PROGRAM_H
#define GILROY_PROBE_ENTRY_PROGRAM_H

/* Starts the helpers, the schedule and the faults, which end as the interpreter does. */
void program_accompany(void);
/* Records which Python this is, for a command, of which the supervisor could not ask that. */
void program_describe_python(void);

#endif
