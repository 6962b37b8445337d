// habits.cpp: mistakes about failed allocations, each made in two places.
#include <cassert>
#include <cstdlib>
#include <new>
#include <stdexcept>

#define VISIBLE extern "C" __attribute__((noinline))

static char *volatile sink;

#define TWICE(name, body)                                                                                    \
    VISIBLE int name##_here()                                                                                \
    {                                                                                                        \
        enum { SIZE = 70000 };                                                                               \
        body;                                                                                                \
        return 1;                                                                                            \
    }                                                                                                        \
    VISIBLE int name##_there()                                                                               \
    {                                                                                                        \
        enum { SIZE = 80000 };                                                                               \
        body;                                                                                                \
        return 1;                                                                                            \
    }

TWICE(throws_own, if (!(sink = (char *)malloc(SIZE))) throw std::runtime_error("no room"); free(sink))
TWICE(uses_new, sink = new char[SIZE]; delete[] sink)
TWICE(asserts, sink = (char *)malloc(SIZE); assert(sink); free(sink))
TWICE(asks_politely, if (!(sink = new (std::nothrow) char[SIZE])) return 0; delete[] sink)

VISIBLE int swallows()
{
    try {
        return uses_new_here() + uses_new_there();
    } catch (...) {
        return 0;
    }
}

TWICE(reports, if (!(sink = (char *)malloc(SIZE))) return 0; free(sink))

VISIBLE int ignores()
{
    return reports_here() + reports_there();
}

VISIBLE void cleans_up_wrongly()
{
    if (!reports_here() || !reports_there())
        *sink = 0;
}

VISIBLE int ignores_and_trusts()
{
    int reported = reports_here();
    sink = (char *)malloc(90000);
    *sink = 1;
    free(sink);
    return reported;
}
