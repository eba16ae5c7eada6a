// Streams and events. Work is done as it is issued, unless its stream is being captured into a graph.
#pragma once

#include <coalesce/audit/program/stand_in/common.hpp>

#include <algorithm>
#include <map>

namespace coalescing::detail::auditing::programs::stand_in {

using stream_work = std::function<cudaError_t()>;

/// A node's dependencies exist before it, so the order of creation is a valid order of execution.
struct graph {
  struct node {
    cudaGraphNode_t handle;
    stream_work run;
  };
  std::vector<node> nodes;

  cudaGraphNode_t add(stream_work run) {
    cudaGraphNode_t handle = nullptr;
    new_handle(&handle);
    nodes.push_back({handle, std::move(run)});
    return handle;
  }
};

struct stream_state {
  unsigned flags = 0;
  int priority = 0;
  graph* capture = nullptr;
};

struct event_state {
  double microseconds = 0;
  graph* capture = nullptr;  // which a stream joins by waiting for the event
};

/// The caller must hold the lock of `take_turn`. The three handles of the default stream are equivalent here.
inline stream_state& state_of(cudaStream_t stream) {
  const bool is_default = stream == cudaStreamLegacy || stream == cudaStreamPerThread;
  return the<std::map<cudaStream_t, stream_state>>()[is_default ? nullptr : stream];
}
inline event_state& state_of(cudaEvent_t event) { return the<std::map<cudaEvent_t, event_state>>()[event]; }

template <class Handle>
auto copy_of_state(Handle it) {
  const auto turn = take_turn();
  return state_of(it);
}

inline cudaError_t enqueue(cudaStream_t stream, stream_work run) {
  if (const auto turn = take_turn(); state_of(stream).capture != nullptr) {
    state_of(stream).capture->add(std::move(run));
    return cudaSuccess;
  }
  return run();
}

inline stream_work host_call(cudaHostFn_t function, void* data) {
  return [=] {
    function(data);
    return cudaSuccess;
  };
}

inline cudaError_t require_no_capture(cudaStream_t stream) {
  return require(copy_of_state(stream).capture == nullptr, cudaErrorStreamCaptureUnsupported);
}

// NOLINTBEGIN(misc-definitions-in-headers)
extern "C" {

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int priority) {
  const auto turn = take_turn();
  const cudaError_t status = new_handle(stream);
  if (status == cudaSuccess) state_of(*stream) = {flags, std::clamp(priority, -5, 0)};
  return status;
}
cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return cudaStreamCreateWithPriority(stream, flags, 0);
}
cudaError_t cudaStreamCreate(cudaStream_t* stream) { return cudaStreamCreateWithFlags(stream, 0); }

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  if (least != nullptr) *least = 0;
  if (greatest != nullptr) *greatest = -5;
  return cudaSuccess;
}

cudaError_t cudaStreamGetFlags(cudaStream_t it, unsigned* flags) { return answer(flags, copy_of_state(it).flags); }
cudaError_t cudaStreamGetPriority(cudaStream_t it, int* level) { return answer(level, copy_of_state(it).priority); }
cudaError_t cudaStreamGetId(cudaStream_t it, unsigned long long* id) { return answer(id, address_of(it)); }
cudaError_t cudaStreamGetDevice(cudaStream_t, int* number) { return answer(number, 0); }
cudaError_t cudaStreamSynchronize(cudaStream_t stream) { return require_no_capture(stream); }
cudaError_t cudaStreamQuery(cudaStream_t stream) { return require_no_capture(stream); }

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
  return enqueue(stream, host_call(function, data));
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback, void* data, unsigned) {
  const cudaError_t status = require_no_capture(stream);
  if (status == cudaSuccess) callback(stream, status, data);
  return status;
}

cudaError_t cudaEventCreate(cudaEvent_t* event) { return new_handle(event); }
cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned) { return new_handle(event); }

/// The clock is the forecast. Each event moves it on a little, since programs divide by elapsed times.
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  const auto turn = take_turn();
  state_of(event).capture = state_of(stream).capture;
  return enqueue(stream, [event] {
    const auto own_turn = take_turn();
    static double events = 0;
    state_of(event).microseconds = ask(topic::clock).take<double>() + ++events;
    return cudaSuccess;
  });
}
cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned) {
  return cudaEventRecord(event, stream);
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  const double microseconds = copy_of_state(end).microseconds - copy_of_state(start).microseconds;
  return answer(milliseconds, static_cast<float>(microseconds / 1000));
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned) {
  const auto turn = take_turn();
  if (state_of(event).capture != nullptr) state_of(stream).capture = state_of(event).capture;
  return cudaSuccess;
}

COALESCE_DETAIL_ACCEPT(cudaStreamDestroy)
COALESCE_DETAIL_ACCEPT(cudaStreamSetAttribute)
COALESCE_DETAIL_ACCEPT(cudaStreamCopyAttributes)
COALESCE_DETAIL_ACCEPT(cudaStreamAttachMemAsync)
COALESCE_DETAIL_ACCEPT(cudaEventQuery)
COALESCE_DETAIL_ACCEPT(cudaEventSynchronize)
COALESCE_DETAIL_ACCEPT(cudaEventDestroy)
}
// NOLINTEND(misc-definitions-in-headers)

}  // namespace coalescing::detail::auditing::programs::stand_in
