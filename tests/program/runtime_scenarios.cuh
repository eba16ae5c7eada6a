// Uses of the runtime that check their own results. Each passes on a GPU, and must pass on the stand-in.
#pragma once

#include "kernels.cuh"

#include <cudaTypedefs.h>

#include <thread>

inline void copies() {
  int* const data = upload(counting(64));
  OK(cudaMemset(data, 1, 2 * sizeof(int)));
  OK(cudaMemcpy(data + 32, data, 32 * sizeof(int), cudaMemcpyDefault));
  add<<<2, 32>>>(data, 1);
  const std::vector<int> got = download(data, 64);
  EXPECT(got[33] == 0x01010102 && got[34] == 3 && got[63] == 32);
  EXPECT(cudaMemset(data, 0, 65 * sizeof(int)) == cudaErrorInvalidValue);
  EXPECT(cudaGetLastError() == cudaErrorInvalidValue && cudaGetLastError() == cudaSuccess);

  int* rows = nullptr;
  std::size_t pitch = 0;
  OK(cudaMallocPitch(&rows, &pitch, 40, 3));
  EXPECT(pitch == 512);
  std::vector<int> host = counting(30);
  OK(cudaMemcpy2D(rows, pitch, host.data(), 40, 40, 3, cudaMemcpyHostToDevice));
  OK(cudaMemset2D(rows, pitch, 0, 4, 3));
  add<<<1, 10>>>(rows + pitch / sizeof(int), 100);
  OK(cudaMemcpy2D(host.data(), 40, rows, pitch, 40, 3, cudaMemcpyDeviceToHost));
  EXPECT(host[9] == 9 && host[10] == 100 && host[19] == 119 && host[20] == 0 && host[29] == 29);

  cudaMemcpy3DParms box{};
  OK(cudaMalloc3D(&box.dstPtr, {8, 3, 5}));
  box.srcPtr = {host.data(), 8, 8, 3};
  box.extent = {8, 3, 5};
  box.kind = cudaMemcpyHostToDevice;
  OK(cudaMemcpy3D(&box));
  EXPECT(download(static_cast<int*>(box.dstPtr.ptr) + 14 * box.dstPtr.pitch / sizeof(int), 2)[1] == 29);

  constexpr int many = 700'000;  // more than one message holds
  EXPECT(download(upload(counting(many)), many) == counting(many));
  OK(cudaFree(data));
  EXPECT(cudaFree(data) == cudaErrorInvalidValue);
  EXPECT(cudaMalloc(&rows, 1ULL << 45) == cudaErrorMemoryAllocation);
}

inline void host_memory() {
  int *managed = nullptr, *pinned = nullptr, *mapped = nullptr, *ordered = nullptr;
  std::vector<int> registered = counting(32);
  OK(cudaMallocManaged(&managed, 32 * sizeof(int)));
  OK(cudaMallocHost(&pinned, 32 * sizeof(int)));
  OK(cudaHostRegister(registered.data(), 32 * sizeof(int), cudaHostRegisterMapped));
  OK(cudaHostGetDevicePointer(&mapped, registered.data(), 0));
  OK(cudaMallocAsync(&ordered, 32 * sizeof(int), nullptr));
  for (const int factor : {1, 3}) {
    for (int i = 0; i < 32; ++i) managed[i] = i * factor % 32;
    gather<<<1, 32>>>(pinned, mapped, managed);
    OK(cudaDeviceSynchronize());
    EXPECT(pinned[11] == 11 * factor % 32);
  }
  OK(cudaMemcpyAsync(ordered, pinned, 32 * sizeof(int), cudaMemcpyHostToDevice));
  add<<<1, 32>>>(ordered, 5);
  OK(cudaMemcpyAsync(managed, ordered, 32 * sizeof(int), cudaMemcpyDefault));
  OK(cudaFreeAsync(ordered, nullptr));
  OK(cudaDeviceSynchronize());
  EXPECT(managed[2] == 11);

  const auto type_of = [](const void* pointer) {
    cudaPointerAttributes it{};
    OK(cudaPointerGetAttributes(&it, pointer));
    return it.type;
  };
  EXPECT(type_of(managed + 1) == cudaMemoryTypeManaged && type_of(pinned) == cudaMemoryTypeHost);
  EXPECT(type_of(upload(counting(4)) + 3) == cudaMemoryTypeDevice && type_of(&mapped) == cudaMemoryTypeUnregistered);
  OK(cudaHostUnregister(registered.data()));
  OK(cudaFreeHost(pinned));
}

inline void variables() {
  int value = 2, *place = nullptr;
  OK(cudaMemcpyToSymbol(multiplier, &value, sizeof value));
  EXPECT(managed_total == 5);
  use_variables<<<1, 1>>>();
  OK(cudaMemcpyFromSymbol(&value, table, sizeof value));
  EXPECT(value == 42 && managed_total == 25);
  OK(cudaGetSymbolAddress(reinterpret_cast<void**>(&place), table));
  add<<<1, 4>>>(place, 1);
  EXPECT(download(place, 4) == std::vector<int>({43, 21, 31, 41}));
  EXPECT(cudaMemcpyToSymbol(table, &value, sizeof value, 16) == cudaErrorInvalidValue);
}

inline void pointers_in_memory() {
  node* head = nullptr;
  for (int value = 1; value <= 5; ++value) head = upload<node>({{head, value}});
  int *const first = upload<int>({0}), *const second = upload<int>({0});
  sum_list<<<1, 1>>>(head, first);
  EXPECT(download(first, 1)[0] == 15);

  // The same launch twice, but the table points to its other argument only the first time.
  int** const pointers = upload<int*>({first});
  for (int* direct : {first, second}) {
    OK(cudaMemset(first, 0, sizeof(int)));
    store_through<<<1, 1>>>(pointers, direct);
  }
  EXPECT(download(first, 1)[0] == 1 && download(second, 1)[0] == 10);
}

inline void launches() {
  int *data = upload(counting(128)), amount = 1;
  void* arguments[] = {&data, &amount};
  add<<<4, 32>>>(data, amount);
  OK(cudaLaunchKernel(add, 2, 64, arguments));
  OK(cudaLaunchCooperativeKernel(add, 1, 128, arguments));
  cudaLaunchAttribute cluster{};
  cluster.id = cudaLaunchAttributeClusterDimension;
  cluster.val.clusterDim = {2, 1, 1};
  const cudaLaunchConfig_t config{8, 16, 0, cudaStreamPerThread, &cluster, 1};
  OK(cudaLaunchKernelEx(&config, add, data, amount));
  OK(cudaDeviceSynchronize());
  std::thread([&] { add<<<16, 8>>>(data, amount); }).join();
  OK(cudaFuncSetAttribute(reverse, cudaFuncAttributeMaxDynamicSharedMemorySize, 100'000));
  reverse<<<1, 128, 100'000>>>(data);
  EXPECT(download(data, 128)[0] == 132);
}

inline void graphs() {
  int *const data = upload(counting(32)), calls = 0;
  cudaStream_t stream = nullptr, side = nullptr;
  cudaEvent_t fork = nullptr, join = nullptr, start = nullptr, end = nullptr;
  for (cudaStream_t* it : {&stream, &side}) OK(cudaStreamCreate(it));
  for (cudaEvent_t* it : {&fork, &join, &start, &end}) OK(cudaEventCreate(it));
  const auto capture = [&](int amount) {
    cudaGraph_t graph = nullptr;
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    add<<<1, 32, 0, stream>>>(data, amount);
    OK(cudaEventRecord(fork, stream));
    OK(cudaStreamWaitEvent(side, fork));
    add<<<2, 16, 0, side>>>(data, 100);
    OK(cudaLaunchHostFunc(
        side, [](void* count) { ++*static_cast<int*>(count); }, &calls));
    OK(cudaEventRecord(join, side));
    OK(cudaStreamWaitEvent(stream, join));
    OK(cudaStreamEndCapture(stream, &graph));
    return graph;
  };
  cudaGraph_t graph = capture(1);
  cudaGraphExec_t executable = nullptr;
  OK(cudaGraphInstantiate(&executable, graph));
  OK(cudaGraphDestroy(graph));
  EXPECT(download(data, 1)[0] == 0 && calls == 0);
  OK(cudaEventRecord(start, stream));
  for (int i = 0; i < 2; ++i) OK(cudaGraphLaunch(executable, stream));
  cudaGraphExecUpdateResultInfo update{};
  OK(cudaGraphExecUpdate(executable, capture(10), &update));
  OK(cudaGraphLaunch(executable, stream));
  OK(cudaEventRecord(end, stream));
  OK(cudaEventSynchronize(end));
  float milliseconds = 0;
  OK(cudaEventElapsedTime(&milliseconds, start, end));
  EXPECT(download(data, 1)[0] == 312 && calls == 3 && milliseconds > 0);
}

inline void tensor_maps() {
  void* found = nullptr;
  OK(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &found, 12000, cudaEnableDefault));
  int *const in = upload(counting(128)), *const out = upload(counting(32));
  CUtensorMap map{};
  const auto encode = [&](cuuint32_t width) {
    const cuuint64_t extents[] = {32, 4}, pitch = 128;
    const cuuint32_t box[] = {width, 1}, steps[] = {1, 1};
    return reinterpret_cast<PFN_cuTensorMapEncodeTiled_v12000>(found)(
        &map, CU_TENSOR_MAP_DATA_TYPE_INT32, 2, in, extents, &pitch, box, steps, CU_TENSOR_MAP_INTERLEAVE_NONE,
        CU_TENSOR_MAP_SWIZZLE_NONE, CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  };
  EXPECT(encode(3) == CUDA_ERROR_INVALID_VALUE && encode(32) == CUDA_SUCCESS);
  load_box<<<1, 32>>>(map, out);
  EXPECT(download(out, 32) == counting(32, 32));
}

/// Prints what the device says of itself and of a kernel, and the errors of launches that it refuses.
inline void queries() {
  cudaDeviceProp it{};
  OK(cudaGetDeviceProperties(&it, 0));
  std::printf("sm_%d%d: %d multiprocessors of %d threads, %d blocks and %zu bytes\n", it.major, it.minor,
              it.multiProcessorCount, it.maxThreadsPerMultiProcessor, it.maxBlocksPerMultiProcessor,
              it.sharedMemPerMultiprocessor);
  std::printf("a block: %zu or %zu bytes; L2: %d\n", it.sharedMemPerBlock, it.sharedMemPerBlockOptin, it.l2CacheSize);
  cudaFuncAttributes own{};
  OK(cudaFuncGetAttributes(&own, reverse));
  std::printf("reverse: %zu + %d bytes, %d threads, versions %d and %d\n", own.sharedSizeBytes,
              own.maxDynamicSharedSizeBytes, own.maxThreadsPerBlock, own.ptxVersion, own.binaryVersion);
  for (const int threads : {32, 96, 128, 256}) {
    std::printf("blocks of %d:", threads);
    for (const int bytes : {0, 6000, 20000, 48000, 49000}) {
      int blocks = 0;
      OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, reverse, threads, bytes));
      std::printf(" %d", blocks);
    }
    std::printf("\n");
  }

  int *data = upload(counting(128)), amount = 0;
  const auto print_error = [](const char* what) {
    std::printf("%s: %s\n", what, cudaGetErrorName(cudaGetLastError()));
  };
  add<<<0, 32>>>(data, 0), print_error("no block");
  add<<<1, 1025>>>(data, 0), print_error("large block");
  reverse<<<1, 256, 1024>>>(data), print_error("launch bounds");
  reverse<<<1, 128, 49000>>>(data), print_error("shared memory");
  void* arguments[] = {&data, &amount};
  cudaLaunchCooperativeKernel(add, 100'000, 32, arguments), print_error("cooperative");
  add<<<1, 32>>>(data, 0), print_error("sound");
}
