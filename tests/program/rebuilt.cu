// The kernels of scenarios.cu in a later build: one has become dearer, and one has other parameters.
#define STRIDE 2
#define AMOUNT long long
#include "kernels.cuh"
