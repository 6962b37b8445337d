// uncaught.cpp: functions that let std::bad_alloc reach their caller, which is C.

static char *volatile sink;

extern "C" void sorts()
{
    sink = new char[24];
    delete[] sink;
}

extern "C" void merges()
{
    sink = new char[40];
    delete[] sink;
}

extern "C" void does_both()
{
    sorts();
    merges();
    asm volatile("");
}

extern "C" void copies()
{
    sink = new char[70000];
    delete[] sink;
}
