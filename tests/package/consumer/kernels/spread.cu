__global__ void spread(float* data) { data[STRIDE * threadIdx.x] = 0; }
