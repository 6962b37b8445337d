// throws.cpp: lets a C++ exception out of a C function, as a library called through ctypes might.
#include <stdexcept>
#include <vector>

namespace engine
{
template <typename Value> struct Kernel {
    __attribute__((noinline)) static void launch(Value size)
    {
        if (size > 0)
            throw std::runtime_error("no such kernel");
    }
};
} // namespace engine

static std::vector<char> *volatile kept;

extern "C" int launch(int size)
{
    engine::Kernel<int>::launch(size);
    return 0;
}

extern "C" int touch_thread_local()
{
    thread_local std::vector<char> own;
    return own.empty();
}

extern "C" int fill_vector(int size)
{
    std::vector<char> values(static_cast<size_t>(size));
    kept = &values;
    kept = nullptr;
    return values[0];
}
