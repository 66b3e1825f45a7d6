#include "tensorad/Dialect/RuleInterfaces.h"

#include "tensorad/Dialect/RuleInterfaces.cpp.inc"
