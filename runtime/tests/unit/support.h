/* What the unit tests share: failing allocations, and a piece of work that uses the whole runtime. */
#ifndef REFERENCE_TESTS_SUPPORT_H
#define REFERENCE_TESTS_SUPPORT_H

#include <check.h>

#include "graph/pipeline.h"

/* Fails the runtime's nth allocation or thread start from now on, counted from 0 on all threads; with
 * `lasting`, every later one as well. */
void faults_arm(long nth, bool lasting);

/* Returns whether anything was failed. */
bool faults_disarm(void);

long faults_live_allocations(void);

/* Runs the pipeline and its backward pass, and hashes the bits of the image and of the gradient. */
bool work_run(struct pipeline *pipeline, int size, uint64_t *hash, struct error *error);

void add_allocator_tests(TCase *tests);
void add_shape_tests(TCase *tests);
void add_graph_tests(TCase *tests);
void add_thread_tests(TCase *tests);
void add_sweep_tests(TCase *tests);

#endif
