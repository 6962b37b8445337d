/* goldens.h: holds what a step gave against its scenario's goldens. One that is missing or unreadable makes
 * the trial broken. */
#ifndef GILROY_SUBJECT_GOLDENS_H
#define GILROY_SUBJECT_GOLDENS_H

#include "subject/given.h"

/* A golden of format 1 may hold a nested result as one array or text, and an array among attributes as text.
 * These find such a one, and compare what they can. They come before the rest, which pass it over. */
void goldens_check_unsplit(const struct given *given);
void goldens_check_attribute_texts(const struct given *given);
bool goldens_are_outdated(const struct given *given);

void goldens_compare(const struct given *given, const struct tensor *actual);
void goldens_compare_operator(const struct given *given, const struct operator_attributes *actual);

#endif
