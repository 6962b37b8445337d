/* unit.h: each test_NAME.c beside this file is a program of its own, with the main of unit.c. */
#ifndef GILROY_TESTS_UNIT_H
#define GILROY_TESTS_UNIT_H

#include <check.h>

/* Defined by each test file. Every test runs in a new, empty working directory. */
void unit_add_tests(TCase *tests);

/* Writes a file for a test, making its folder. */
void unit_write(const char *path, const char *text);

#endif
