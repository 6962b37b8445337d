/* rate.h: what a count of hits says about the chance that one trial shows a finding. Pure. */
#ifndef GILROY_RESULTS_RATE_H
#define GILROY_RESULTS_RATE_H

#include <stdbool.h>
#include <stdint.h>

struct interval {
    double low, high;
};

/* Wilson's interval, at 95%. */
struct interval rate_interval(int64_t hits, int64_t trials);
/* The rate that this many clean trials rule out, at 95%. */
double rate_ruled_out(int64_t clean_trials);
/* Its inverse: how many clean trials rule this rate out. */
int64_t rate_trials_to_rule_out(double rate);
/* Whether `clean_trials` rule out even the lowest rate that the earlier hits allow. */
bool rate_is_gone(int64_t hits, int64_t trials, int64_t clean_trials);

#endif
