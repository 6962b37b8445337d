// receiver.cpp: is rightly told by another library that memory ran out, and goes on regardless.
// NOLINTBEGIN(clang-analyzer-*): the mistakes are the point.
#include <cstdlib>
#include <vector>

#define VISIBLE extern "C" __attribute__((noinline))

#ifndef SIZE
#define SIZE 100000
#endif

static volatile int sink;

#ifdef GIVER
VISIBLE char *make_table(size_t size)
{
    char *table = static_cast<char *>(malloc(size));
    sink = table != nullptr;
    return table;
}

VISIBLE int read_table(const char *table)
{
    return sink = table[0];
}

VISIBLE int sum_vector(size_t size)
{
    std::vector<char> values(size);
    return sink = read_table(values.data());
}
#else
extern "C" char *make_table(size_t size);
extern "C" int read_table(const char *table);
extern "C" int sum_vector(size_t size);

VISIBLE void writes_to_it()
{
    char *table = make_table(SIZE);
    *static_cast<volatile char *>(table) = 1;
    free(table);
}

VISIBLE void hands_it_back()
{
    char *table = make_table(SIZE);
    sink = read_table(table);
    free(table);
}

VISIBLE void does_not_catch()
{
    sink = sum_vector(100000);
}
#endif
// NOLINTEND(clang-analyzer-*)
