// Forwards to tensorad/Arrays/Safetensors.h.

#ifndef TENSORAD_EXECUTION_SAFETENSORS_H
#define TENSORAD_EXECUTION_SAFETENSORS_H

#include "tensorad/Arrays/Safetensors.h"
#include "tensorad/Execution/Array.h"

#endif // TENSORAD_EXECUTION_SAFETENSORS_H
