// The driver's calls that the recorder follows, through CUPTI's callbacks. Those need no permission to read counters.
#pragma once

#include <coalesce/audit/program/recorder/launches.hpp>

namespace coalescing::detail::auditing::programs::recorder {

struct driver_call {
  const CUpti_CallbackData& data;

  /// A variant for the per-thread default stream has the same parameters.
  template <class Parameters>
  const Parameters& as() const {
    return *static_cast<const Parameters*>(data.functionParams);
  }

  CUstream stream(CUstream given) const {
    return given == nullptr && std::strstr(data.functionName, "_ptsz") != nullptr ? CU_STREAM_PER_THREAD : given;
  }

  void launch(CUfunction function, const launch_shape& shape, CUstream given, void** each, void** extra) const {
    if (!is_capturing(stream(given)))
      pending_launch(data.context, function, shape, each, extra).send(stream(given), true);
  }
};

inline void on_launch(driver_call call) {
  const auto& it = call.as<cuLaunchKernel_params>();
  call.launch(it.f, shape_of(it), it.hStream, it.kernelParams, it.extra);
}

inline void on_cooperative_launch(driver_call call) {
  const auto& it = call.as<cuLaunchCooperativeKernel_params>();
  launch_shape shape = shape_of(it);
  shape.is_cooperative = 1;
  call.launch(it.f, shape, it.hStream, it.kernelParams, nullptr);
}

inline void on_extended_launch(driver_call call) {
  const auto& it = call.as<cuLaunchKernelEx_params>();
  if (it.config == nullptr) return;
  launch_shape shape = shape_of(*it.config);
  for (unsigned i = 0; i < it.config->numAttrs; ++i) apply(shape, it.config->attrs[i].id, it.config->attrs[i].value);
  call.launch(it.f, shape, it.config->hStream, it.kernelParams, it.extra);
}

inline void on_graph_launch(driver_call call) {
  const auto& it = call.as<cuGraphLaunch_params>();
  launches_of(it.hGraph).send(call.stream(it.hStream));
}

/// Each function that instantiates a graph starts with these two parameters.
inline void on_graph_instantiated(driver_call call) {
  const auto& it = call.as<cuGraphInstantiateWithFlags_params>();
  (launches_of(*it.phGraphExec) = {}).read(call.data.context, it.hGraph);
}

inline void on_graph_updated(driver_call call) {
  const auto& it = call.as<cuGraphExecUpdate_v2_params>();
  launches_of(it.hGraphExec).read(call.data.context, it.hGraph);
}

inline void on_kernel_node_updated(driver_call call) {
  const auto& it = call.as<cuGraphExecKernelNodeSetParams_v2_params>();
  launches_of(it.hGraphExec).update(call.data.context, it.hNode, *it.nodeParams);
}

inline void on_node_updated(driver_call call) {
  const auto& it = call.as<cuGraphExecNodeSetParams_params>();
  if (it.nodeParams->type == CU_GRAPH_NODE_TYPE_KERNEL)
    launches_of(it.hGraphExec).update(call.data.context, it.hNode, it.nodeParams->kernel);
}

inline void on_node_enabled(driver_call call) {
  const auto& it = call.as<cuGraphNodeSetEnabled_params>();
  launches_of(it.hGraphExec).enable(it.hNode, it.isEnabled != 0);
}

/// The first parameter of each such function receives the module, or in the next the function.
inline void on_module_loaded(driver_call call) { the<cubin_list>().tie_just_loaded(*call.as<CUmodule*>()); }
inline void on_function_found(driver_call call) { tie_just_loaded(*call.as<CUfunction*>()); }

inline void on_free(driver_call call) { the<freed_ranges>().add(live_range_at(call.as<CUdeviceptr>())); }

inline void on_tensor_map(driver_call call) try {
  const auto& it = call.as<cuTensorMapEncodeTiled_params>();
  the<tensor_maps>().add(it.tensorMap, encode_tiled(it.tensorDataType, it.tensorRank, address_of(it.globalAddress),
                                                    it.globalDim, it.globalStrides, it.boxDim, it.elementStrides,
                                                    it.interleave, it.swizzle, it.oobFill));
} catch (const audit_error&) {  // the audit then reports the copies through this map as not checked
}

inline thread_local std::optional<tensor_map> map_to_move;

inline void before_map_moves(driver_call call) {
  const auto& it = call.as<cuTensorMapReplaceAddress_params>();
  if (it.tensorMap != nullptr) map_to_move = the<tensor_maps>().find(it.tensorMap);
}

inline void on_map_moved(driver_call call) {
  const auto& it = call.as<cuTensorMapReplaceAddress_params>();
  if (!map_to_move) return;
  map_to_move->address = address_of(it.globalAddress);
  the<tensor_maps>().add(it.tensorMap, *map_to_move);
}

struct followed_call {
  CUpti_CallbackId id;
  void (*before)(driver_call);
  void (*after_success)(driver_call);
};

inline constexpr followed_call followed_calls[] = {
    {CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, on_launch, nullptr},
    {CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel_ptsz, on_launch, nullptr},
    {CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx, on_extended_launch, nullptr},
    {CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx_ptsz, on_extended_launch, nullptr},
    {CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel, on_cooperative_launch, nullptr},
    {CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel_ptsz, on_cooperative_launch, nullptr},
    {CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch, on_graph_launch, nullptr},
    {CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch_ptsz, on_graph_launch, nullptr},
    {CUPTI_DRIVER_TRACE_CBID_cuGraphInstantiate_v2, nullptr, on_graph_instantiated},
    {CUPTI_DRIVER_TRACE_CBID_cuGraphInstantiateWithFlags, nullptr, on_graph_instantiated},
    {CUPTI_DRIVER_TRACE_CBID_cuGraphInstantiateWithParams, nullptr, on_graph_instantiated},
    {CUPTI_DRIVER_TRACE_CBID_cuGraphInstantiateWithParams_ptsz, nullptr, on_graph_instantiated},
    {CUPTI_DRIVER_TRACE_CBID_cuGraphExecUpdate_v2, nullptr, on_graph_updated},
    {CUPTI_DRIVER_TRACE_CBID_cuGraphExecKernelNodeSetParams_v2, nullptr, on_kernel_node_updated},
    {CUPTI_DRIVER_TRACE_CBID_cuGraphExecNodeSetParams, nullptr, on_node_updated},
    {CUPTI_DRIVER_TRACE_CBID_cuGraphNodeSetEnabled, nullptr, on_node_enabled},
    {CUPTI_DRIVER_TRACE_CBID_cuModuleLoad, nullptr, on_module_loaded},
    {CUPTI_DRIVER_TRACE_CBID_cuModuleLoadData, nullptr, on_module_loaded},
    {CUPTI_DRIVER_TRACE_CBID_cuModuleLoadDataEx, nullptr, on_module_loaded},
    {CUPTI_DRIVER_TRACE_CBID_cuModuleLoadFatBinary, nullptr, on_module_loaded},
    {CUPTI_DRIVER_TRACE_CBID_cuLibraryGetModule, nullptr, on_module_loaded},
    {CUPTI_DRIVER_TRACE_CBID_cuModuleGetFunction, nullptr, on_function_found},
    {CUPTI_DRIVER_TRACE_CBID_cuKernelGetFunction, nullptr, on_function_found},
    {CUPTI_DRIVER_TRACE_CBID_cuMemFree_v2, on_free, nullptr},
    {CUPTI_DRIVER_TRACE_CBID_cuMemFreeHost, on_free, nullptr},
    {CUPTI_DRIVER_TRACE_CBID_cuTensorMapEncodeTiled, nullptr, on_tensor_map},
    {CUPTI_DRIVER_TRACE_CBID_cuTensorMapReplaceAddress, before_map_moves, on_map_moved}};

inline void on_driver_call(CUpti_CallbackId id, const CUpti_CallbackData& data) {
  static thread_local bool is_own_call = false;
  if (is_own_call) return;
  const bool is_before = data.callbackSite == CUPTI_API_ENTER;
  if (is_before) just_loaded.reset();
  if (!is_before && *static_cast<const CUresult*>(data.functionReturnValue) != CUDA_SUCCESS) return;
  for (const followed_call& it : followed_calls) {
    const auto handler = is_before ? it.before : it.after_success;
    if (it.id != id || handler == nullptr) continue;
    const auto turn = take_turn();
    is_own_call = true;
    handler({data});
    is_own_call = false;
  }
}

inline void on_callback(void*, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
  if (domain == CUPTI_CB_DOMAIN_DRIVER_API) return on_driver_call(id, *static_cast<const CUpti_CallbackData*>(data));
  const auto& resource = *static_cast<const CUpti_ResourceData*>(data);
  const auto& module = *static_cast<const CUpti_ModuleResourceData*>(resource.resourceDescriptor);
  if (id == CUPTI_CBID_RESOURCE_MODULE_LOADED) the<cubin_list>().add(resource.context, module);
  if (id == CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING) the<cubin_list>().remove(module.moduleId);
}

inline void start_recording() {
  CUpti_SubscriberHandle subscriber = nullptr;
  if (const CUptiResult status = COALESCE_DETAIL_CUPTI(cuptiSubscribe, &subscriber, on_callback, nullptr)) {
    const char* text = "an unknown error";
    COALESCE_DETAIL_CUPTI(cuptiGetResultString, status, &text);
    the<client>().give_up(std::string("CUPTI cannot record the program: ") + text +
                          ". It serves one tool at a time, so run the program without a profiler");
  }
  for (const followed_call& it : followed_calls)
    COALESCE_DETAIL_CUPTI(cuptiEnableCallback, 1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, it.id);
  for (const auto id : {CUPTI_CBID_RESOURCE_MODULE_LOADED, CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING})
    COALESCE_DETAIL_CUPTI(cuptiEnableCallback, 1, subscriber, CUPTI_CB_DOMAIN_RESOURCE, id);
}

}  // namespace coalescing::detail::auditing::programs::recorder
