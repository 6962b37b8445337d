// shared_string.cpp: a race whose writes are all made inside the C++ library.
#include <string>

static std::string text;

extern "C" int repeat(int count)
{
    text.assign(static_cast<size_t>(count), 'x');
    return static_cast<int>(text.size());
}
