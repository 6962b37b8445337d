/* redirect.h: points libraries' calls of chosen functions at hooks, by rewriting their GOT entries.
 * Preloading can't do that for Python's own functions, since an executable's symbols come first. */
#ifndef GILROY_PROBE_HOOKS_REDIRECT_H
#define GILROY_PROBE_HOOKS_REDIRECT_H

/* Patches the libraries loaded so far. Later ones are patched when something looks a symbol up, as Python
 * does with an extension's init function. */
void redirect_start(void);

/* Calls `visit` with each function of the C API that this trial hooks. */
void redirect_each_python_hook(void (*visit)(const char *name, void *hook));

/* The function that a call of dlsym goes on to. */
void *dlsym_choose(void *handle, const char *name);

#endif
