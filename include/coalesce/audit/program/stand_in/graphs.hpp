// Graphs, captured from streams or built node by node. An executable graph is a copy of its graph.
#pragma once

#include <coalesce/audit/program/stand_in/copies.hpp>
#include <coalesce/audit/program/stand_in/launches.hpp>

namespace coalescing::detail::auditing::programs::stand_in {

inline graph& graph_of(cudaGraph_t handle) { return *reinterpret_cast<graph*>(handle); }
inline graph& graph_of(cudaGraphExec_t handle) { return *reinterpret_cast<graph*>(handle); }

template <class Handle>
cudaError_t new_graph(Handle* into, graph contents) {
  return into == nullptr ? noted(cudaErrorInvalidValue)
                         : answer(into, reinterpret_cast<Handle>(new graph(std::move(contents))));
}

inline stream_work running(graph it) {
  return [it = std::move(it)] {
    for (const graph::node& node : it.nodes)
      if (const cudaError_t status = node.run(); status != cudaSuccess) return status;
    return cudaSuccess;
  };
}

inline cudaError_t add_node(cudaGraphNode_t* node, cudaGraph_t to, stream_work run) {
  return answer(node, graph_of(to).add(std::move(run)));
}

inline cudaError_t prepare_launch(const cudaKernelNodeParams& it, stream_work& into) {
  return prepare_launch(it.func, shape_of(it.gridDim, it.blockDim, it.sharedMemBytes), it.kernelParams, into);
}

// NOLINTBEGIN(misc-definitions-in-headers)
extern "C" {

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode) {
  const auto turn = take_turn();
  if (state_of(stream).capture != nullptr) return noted(cudaErrorIllegalState);
  state_of(stream).capture = new graph;
  return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* handle) {
  const auto turn = take_turn();
  graph* const captured = state_of(stream).capture;
  if (captured == nullptr) return noted(cudaErrorIllegalState);
  const auto leave = [&](auto& all) {
    for (auto& [key, it] : all)
      if (it.capture == captured) it.capture = nullptr;
  };
  leave(the<std::map<cudaStream_t, stream_state>>());
  leave(the<std::map<cudaEvent_t, event_state>>());
  return answer(handle, reinterpret_cast<cudaGraph_t>(captured));
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  const bool is_active = copy_of_state(stream).capture != nullptr;
  return answer(status, is_active ? cudaStreamCaptureStatusActive : cudaStreamCaptureStatusNone);
}

cudaError_t cudaGraphCreate(cudaGraph_t* handle, unsigned) { return new_graph(handle, {}); }
cudaError_t cudaGraphClone(cudaGraph_t* handle, cudaGraph_t from) { return new_graph(handle, graph_of(from)); }
cudaError_t cudaGraphInstantiate(cudaGraphExec_t* handle, cudaGraph_t from, unsigned long long) {
  return new_graph(handle, graph_of(from));
}
cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* handle, cudaGraph_t from, unsigned long long flags) {
  return cudaGraphInstantiate(handle, from, flags);
}
cudaError_t cudaGraphLaunch(cudaGraphExec_t it, cudaStream_t stream) { return enqueue(stream, running(graph_of(it))); }

cudaError_t cudaGraphDestroy(cudaGraph_t it) {
  delete reinterpret_cast<graph*>(it);
  return require(it != nullptr);
}
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t it) { return cudaGraphDestroy(reinterpret_cast<cudaGraph_t>(it)); }

cudaError_t cudaGraphExecUpdate(cudaGraphExec_t it, cudaGraph_t from, cudaGraphExecUpdateResultInfo* result) {
  std::vector<graph::node>& nodes = graph_of(it).nodes;
  const bool is_alike = nodes.size() == graph_of(from).nodes.size();
  for (std::size_t i = 0; is_alike && i < nodes.size(); ++i) nodes[i].run = graph_of(from).nodes[i].run;
  if (result != nullptr)
    *result = {is_alike ? cudaGraphExecUpdateSuccess : cudaGraphExecUpdateErrorTopologyChanged, nullptr, nullptr};
  return require(is_alike, cudaErrorGraphExecUpdateFailure);
}

cudaError_t cudaGraphGetNodes(cudaGraph_t it, cudaGraphNode_t* handles, size_t* count) {
  const std::vector<graph::node>& nodes = graph_of(it).nodes;
  for (std::size_t i = 0; handles != nullptr && i < *count; ++i)
    handles[i] = i < nodes.size() ? nodes[i].handle : nullptr;
  return answer(count, handles != nullptr ? std::min(*count, nodes.size()) : nodes.size());
}

cudaError_t cudaGraphAddKernelNode(cudaGraphNode_t* node, cudaGraph_t to, const cudaGraphNode_t*, size_t,
                                   const cudaKernelNodeParams* it) {
  stream_work run;
  return prepare_launch(*it, run) != cudaSuccess ? last_error : add_node(node, to, std::move(run));
}

cudaError_t cudaGraphExecKernelNodeSetParams(cudaGraphExec_t in, cudaGraphNode_t node, const cudaKernelNodeParams* it) {
  for (graph::node& each : graph_of(in).nodes)
    if (each.handle == node) return prepare_launch(*it, each.run);
  return noted(cudaErrorInvalidValue);
}

cudaError_t cudaGraphAddMemcpyNode(cudaGraphNode_t* node, cudaGraph_t to, const cudaGraphNode_t*, size_t,
                                   const cudaMemcpy3DParms* it) {
  return add_node(node, to, copying(*it));
}

cudaError_t cudaGraphAddMemcpyNode1D(cudaGraphNode_t* node, cudaGraph_t to, const cudaGraphNode_t*, size_t,
                                     void* destination, const void* source, size_t size, cudaMemcpyKind) {
  return add_node(node, to, copying(destination, source, size));
}

cudaError_t cudaGraphAddMemsetNode(cudaGraphNode_t* node, cudaGraph_t to, const cudaGraphNode_t*, size_t,
                                   const cudaMemsetParams* it) {
  const std::string pattern(reinterpret_cast<const char*>(&it->value), std::clamp(it->elementSize, 1U, 4U));
  return add_node(node, to, filling({it->dst, it->pitch}, pattern, {it->width * it->elementSize, it->height, 1}));
}

cudaError_t cudaGraphAddHostNode(cudaGraphNode_t* node, cudaGraph_t to, const cudaGraphNode_t*, size_t,
                                 const cudaHostNodeParams* it) {
  return add_node(node, to, host_call(it->fn, it->userData));
}

cudaError_t cudaGraphAddChildGraphNode(cudaGraphNode_t* node, cudaGraph_t to, const cudaGraphNode_t*, size_t,
                                       cudaGraph_t child) {
  return add_node(node, to, running(graph_of(child)));
}

cudaError_t cudaGraphAddEmptyNode(cudaGraphNode_t* node, cudaGraph_t to, const cudaGraphNode_t*, size_t) {
  return add_node(node, to, running({}));
}

COALESCE_DETAIL_ACCEPT(cudaGraphUpload)
COALESCE_DETAIL_ACCEPT(cudaThreadExchangeStreamCaptureMode)
}
// NOLINTEND(misc-definitions-in-headers)

}  // namespace coalescing::detail::auditing::programs::stand_in
