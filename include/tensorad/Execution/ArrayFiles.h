// Forwards to tensorad/Arrays/ArrayFiles.h.

#ifndef TENSORAD_EXECUTION_ARRAYFILES_H
#define TENSORAD_EXECUTION_ARRAYFILES_H

#include "tensorad/Arrays/ArrayFiles.h"
#include "tensorad/Execution/Array.h"

#endif // TENSORAD_EXECUTION_ARRAYFILES_H
