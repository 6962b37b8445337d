/* references.h: tells an inline Py_INCREF or Py_DECREF from any other write that adds or takes one. */
#ifndef GILROY_PROBE_RACES_REFERENCES_H
#define GILROY_PROBE_RACES_REFERENCES_H

#include "probe/races/stepping.h"

/* Needs the GIL. */
void references_prepare(void);
/* 1 or -1 for a reference count that went up or down, and otherwise 0. Safe in a trap handler. */
int references_change(const struct access *write, const unsigned char *before);

#endif
