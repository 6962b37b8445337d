/* demangle.h: symbols as names. Pure. The caller frees each. */
#ifndef GILROY_EVIDENCE_DEMANGLE_H
#define GILROY_EVIDENCE_DEMANGLE_H

/* A frame's `function`, of which ids are made: C++ demangled, and without parameters, template arguments or
 * the compiler's suffixes. */
char *demangle_function(const char *symbol);

/* A frame's `name`: what the source calls it, where `function` is not that, as for Rust and Cython; or NULL.
 * `module` is the library's stem. */
char *demangle_source_name(const char *symbol, const char *module);

#endif
