#include <cstdlib>

__global__ void spread(float* data);

int main(int /*argc*/, char** argv) {
  float* data = nullptr;
  cudaMalloc(&data, 4096);
  for (int i = std::atoi(argv[1]); i > 0; --i) spread<<<1, 32>>>(data);
}
