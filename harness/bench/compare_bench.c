/* compare_bench.c: prints the seconds that one comparison of two .npy files takes at the default tolerance.
 * Exits with 1, saying how on standard error, where they differ. */
#include <stdio.h>

#include "compare/compare.h"
#include "compare/npy.h"
#include "util/clock.h"

int main(int argc, char **argv)
{
    struct error err = {"usage: compare-bench EXPECTED.npy ACTUAL.npy"};
    struct tensor expected = {0}, actual = {0};
    int status = 2;
    if (argc == 3 && npy_load(argv[1], &expected, &err) && npy_load(argv[2], &actual, &err)) {
        double start = clock_seconds();
        struct comparison comparison = compare_tensors(&expected, &actual, TOLERANCE_DEFAULT);
        printf("%.6f\n", clock_seconds() - start);
        error_set(&err, "%s", comparison.summary);
        status = comparison.equal ? 0 : 1;
    }
    if (status)
        fprintf(stderr, "%s\n", err.message);
    tensor_free(&expected);
    tensor_free(&actual);
    return status;
}
