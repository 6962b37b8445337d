/* pythons.h: the releases of CPython that gilroy knows, and what the probe may doubt of a newer one. */
#ifndef GILROY_PROTOCOL_PYTHONS_H
#define GILROY_PROTOCOL_PYTHONS_H

enum { OLDEST_PYTHON = 8, NEWEST_PYTHON = 15 };

/* A row is the doubt, what goes unchecked, and why. The first is of every newer release. */
#define DOUBTS(ROW)                                                                                          \
    ROW(DOUBT_RELEASE, "Python",                                                                             \
        "This Python is newer than gilroy knows, and may have new locks or ways to misuse the GIL.")         \
    ROW(DOUBT_OBJECTS, "leaks",                                                                              \
        "This Python lays its objects out anew, so no leak, reference count or stray write was traced.")     \
    ROW(DOUBT_FUNCTIONS, "deadlocks",                                                                        \
        "This Python's own locks could not be followed, so a deadlock on them may show as a hang.")          \
    ROW(DOUBT_ALLOCATOR, "the GIL",                                                                          \
        "This Python's objects bypass the allocator that gilroy guards, and could not be made to fail.")     \
    ROW(DOUBT_STACKS, "culprits", "This Python's stacks could not be read, so findings have no Python line.")

#define DOUBT_NAME(doubt, what, why) doubt,
enum doubt { DOUBTS(DOUBT_NAME) DOUBT_COUNT };

#endif
