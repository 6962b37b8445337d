/* plugin_loader.c: a program that knows nothing of Python, and loads a library that embeds it. */
#include <dlfcn.h>
#include <stdio.h>

int main(int count, char **arguments)
{
    void *plugin = dlopen(arguments[1], RTLD_NOW | RTLD_LOCAL);
    int (*run)(int, char **) = plugin ? (int (*)(int, char **))dlsym(plugin, "embedder_main") : NULL;
    if (!run)
        puts(dlerror());
    return run ? run(count - 1, arguments + 1) : 1;
}
