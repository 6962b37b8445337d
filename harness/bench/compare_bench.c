/* compare_bench.c: prints the seconds that one comparison of two .npy files takes at the default tolerance.
 * Exits with 1, saying how on standard error, where they differ. */
#include "compare/compare.h"
#include "compare/npy.h"
#include "util/clock.h"

int main(int argc, char **argv)
{
    struct error err = {"usage: compare-bench EXPECTED.npy ACTUAL.npy"};
    AUTO(tensor) expected = {0}, actual = {0};
    if (argc != 3 || !npy_load(argv[1], &expected, &err) || !npy_load(argv[2], &actual, &err)) {
        fprintf(stderr, "%s\n", err.message);
        return 2;
    }
    double start = clock_seconds();
    struct comparison comparison = compare_tensors(&expected, &actual, TOLERANCE_DEFAULT);
    printf("%.6f\n", clock_seconds() - start);
    if (!comparison.equal)
        fprintf(stderr, "%s\n", comparison.summary);
    return comparison.equal ? 0 : 1;
}
