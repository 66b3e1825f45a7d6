// Forwards to tensorad/Arrays/Text.h.

#ifndef TENSORAD_EXECUTION_ARRAYTEXT_H
#define TENSORAD_EXECUTION_ARRAYTEXT_H

#include "tensorad/Arrays/Text.h"
#include "tensorad/Execution/Array.h"

#endif // TENSORAD_EXECUTION_ARRAYTEXT_H
