// Sends each launch to the command just before the GPU gets it, and the kernels of each graph when that is launched.
#pragma once

#include <coalesce/audit/program/recorder/memory.hpp>
#include <coalesce/audit/program/recorder/modules.hpp>

namespace coalescing::detail::auditing::programs::recorder {

struct pending_launch {
  launched_kernel kernel;
  launch_shape shape;
  std::vector<std::string> arguments;
  std::string problem;  // why it cannot be audited

  /// The arguments come one by one, or else packed in a buffer that `extra` names.
  pending_launch(CUcontext context, CUfunction function, const launch_shape& its_shape, void** each, void** extra)
      : kernel(kernel_of(context, function)), shape(its_shape) {
    const char* packed = nullptr;
    std::size_t packed_size = 0;
    for (; extra != nullptr && extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
      if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER) packed = static_cast<const char*>(extra[1]);
      if (extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE) packed_size = *static_cast<const std::size_t*>(extra[1]);
    }
    if (!kernel.module) problem = "its machine code could not be told from what the driver loaded";
    if (each == nullptr && packed == nullptr && !kernel.sizes.empty()) problem = "it was given no arguments";
    for (std::size_t i = 0; i < kernel.sizes.size() && problem.empty(); ++i) {
      const std::size_t offset = std::min(kernel.offsets[i], packed_size), size = kernel.sizes[i];
      std::string& bytes = each != nullptr
                               ? arguments.emplace_back(static_cast<const char*>(each[i]), size)
                               : arguments.emplace_back(packed + offset, std::min(size, packed_size - offset));
      bytes.resize(size);
      the<tensor_maps>().translate(bytes);
    }
  }

  void send(CUstream stream, bool has_contents) const {
    if (!problem.empty()) return the<client>().tell(topic::skipped, problem, kernel.symbol);
    the<client>().ask(launch_memory(kernel.home, stream), topic::launch,
                      launch_header{shape, *kernel.module, has_contents}, kernel.symbol, arguments);
  }
};

/// From any of the driver's structs that have these members.
template <class Parameters>
launch_shape shape_of(const Parameters& it) {
  return {{it.gridDimX, it.gridDimY, it.gridDimZ}, {it.blockDimX, it.blockDimY, it.blockDimZ}, {}, it.sharedMemBytes};
}

inline void apply(launch_shape& shape, CUlaunchAttributeID attribute, const CUlaunchAttributeValue& it) {
  if (attribute == CU_LAUNCH_ATTRIBUTE_COOPERATIVE) shape.is_cooperative = it.cooperative != 0;
  if (attribute == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION && it.clusterDim.x != 0)
    shape.cluster = {it.clusterDim.x, it.clusterDim.y, it.clusterDim.z};
}

/// A launch into a stream that is being captured does not run now.
inline bool is_capturing(CUstream stream) {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  return COALESCE_DETAIL_DRIVER(cuStreamIsCapturing, stream, &status) && status != CU_STREAM_CAPTURE_STATUS_NONE;
}

/// The kernels of an executable graph. Its graph may be destroyed before it is launched, so they are copied.
class graph_launches {
 public:
  void read(CUcontext context, CUgraph graph) {
    const auto before = std::exchange(nodes_, {});
    has_hidden_kernels_ = false;
    add_nodes(context, graph);
    // After an update from another graph, the nodes keep the handles of the first.
    for (std::size_t i = 0; before.size() == nodes_.size() && i < nodes_.size(); ++i)
      nodes_[i].handle = before[i].handle;
  }

  template <class Parameters>
  void update(CUcontext context, CUgraphNode handle, const Parameters& given) {
    for (node& it : nodes_) {
      if (it.handle != handle) continue;
      launch_shape shape = shape_of(given);
      shape.cluster = it.launch.shape.cluster;
      shape.is_cooperative = it.launch.shape.is_cooperative;
      it.launch = launch_of(context, given, shape);
    }
  }

  void enable(CUgraphNode handle, bool is_enabled) {
    for (node& it : nodes_)
      if (it.handle == handle) it.is_enabled = is_enabled;
  }

  void send(CUstream stream) const {
    for (const node& it : nodes_)
      if (it.is_enabled) it.launch.send(stream, false);
    if (has_hidden_kernels_)
      the<client>().tell(topic::skipped, std::string("it is the body of a graph's conditional node"), std::string());
  }

 private:
  struct node {
    CUgraphNode handle;
    pending_launch launch;
    bool is_enabled = true;
  };

  template <class Parameters>
  static pending_launch launch_of(CUcontext context, const Parameters& it, const launch_shape& shape) {
    const CUfunction function = it.func != nullptr ? it.func : reinterpret_cast<CUfunction>(it.kern);
    return {context, function, shape, it.kernelParams, it.extra};
  }

  void add_kernel(CUcontext context, CUgraphNode handle) {
    CUDA_KERNEL_NODE_PARAMS given{};
    (void)COALESCE_DETAIL_DRIVER(cuGraphKernelNodeGetParams, handle, &given);
    launch_shape shape = shape_of(given);
    for (const auto attribute : {CU_LAUNCH_ATTRIBUTE_COOPERATIVE, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION})
      if (CUlaunchAttributeValue it{}; COALESCE_DETAIL_DRIVER(cuGraphKernelNodeGetAttribute, handle, attribute, &it))
        apply(shape, attribute, it);
    nodes_.push_back({handle, launch_of(context, given, shape)});
  }

  void add_nodes(CUcontext context, CUgraph graph) {
    std::size_t count = 0;
    (void)COALESCE_DETAIL_DRIVER(cuGraphGetNodes, graph, nullptr, &count);
    std::vector<CUgraphNode> handles(count);
    if (count == 0 || !COALESCE_DETAIL_DRIVER(cuGraphGetNodes, graph, handles.data(), &count)) return;
    for (const CUgraphNode handle : handles) {
      CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
      (void)COALESCE_DETAIL_DRIVER(cuGraphNodeGetType, handle, &type);
      if (type == CU_GRAPH_NODE_TYPE_KERNEL) add_kernel(context, handle);
      if (type == CU_GRAPH_NODE_TYPE_CONDITIONAL) has_hidden_kernels_ = true;
      if (CUgraph child = nullptr;
          type == CU_GRAPH_NODE_TYPE_GRAPH && COALESCE_DETAIL_DRIVER(cuGraphChildGraphNodeGetGraph, handle, &child))
        add_nodes(context, child);
    }
  }

  std::vector<node> nodes_;
  bool has_hidden_kernels_ = false;
};

inline graph_launches& launches_of(CUgraphExec it) { return the<std::map<CUgraphExec, graph_launches>>()[it]; }

}  // namespace coalescing::detail::auditing::programs::recorder
