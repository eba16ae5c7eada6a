// Kernels whose findings a baseline accepts. gate_test.py edits a copy of this file.
// version_1.json is the baseline that release 0.1 wrote for it: never write that file anew.
extern "C" __global__ void strided(float* out, const float* in) {
  const int t = threadIdx.x;
  out[t] = in[t * 2];
}

extern "C" __global__ void two_lines(float* out, const float* in) {
  const int t = threadIdx.x;
  const int step = 32;
  const float a = in[t * step];
  out[t] = a + in[8192 + t];
}

extern "C" __global__ void faulty(float* out, const float* in) {
  const int t = threadIdx.x;
  const int past = 16353;
  const float v = in[t + past];
  out[t] = v;
}

__device__ float fetch(const float* from, int at) { return from[at]; }

extern "C" __global__ void faulty_helper(float* out, const float* in) {
  const int t = threadIdx.x;
  out[t] = fetch(in, t + 16353);
}

extern "C" __global__ void chosen_row(float* out, const float* in) {
  const int t = threadIdx.x;
  const int column = t;
  out[t] = in[static_cast<int>(in[0]) * 128 + column];
}

__global__ void twin(float* out, const float* in) { out[threadIdx.x] = in[threadIdx.x * 1]; }
__global__ void twin(double* out, const double* in) { out[threadIdx.x] = in[threadIdx.x * 16]; }

static __device__ float twice(float x) { return 2 * x; }
template <float (*Function)(float)>
static __global__ void apply(float* out, const float* in) {
  out[threadIdx.x * 2] = Function(in[0]);
}
void start(float* out) { apply<twice><<<1, 32>>>(out, out); }
