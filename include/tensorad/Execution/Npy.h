// Forwards to tensorad/Arrays/Npy.h, and to ArrayFiles.h for `readArrays`.

#ifndef TENSORAD_EXECUTION_NPY_H
#define TENSORAD_EXECUTION_NPY_H

#include "tensorad/Arrays/ArrayFiles.h"
#include "tensorad/Arrays/Npy.h"
#include "tensorad/Execution/Array.h"

#endif // TENSORAD_EXECUTION_NPY_H
