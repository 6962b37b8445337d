/* What the two directions of DLPack share. Capsules are unversioned, which every consumer accepts. */
#ifndef REFERENCE_DLPACK_H
#define REFERENCE_DLPACK_H

#include <dlpack/dlpack.h>

#define DLPACK_CAPSULE "dltensor"
#define DLPACK_USED_CAPSULE "used_dltensor"

/* The deleter of the tensors that we export. Safe on any thread, with or without the GIL. */
void dlpack_delete(DLManagedTensor *managed);

#endif
