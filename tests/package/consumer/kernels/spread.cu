#ifndef STRIDE
#define STRIDE 1
#endif

__global__ void spread(float* data) { data[STRIDE * threadIdx.x] = 0; }
