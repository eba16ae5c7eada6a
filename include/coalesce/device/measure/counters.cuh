// Reads hardware counters in process, through CUPTI's range profiler.
#pragma once

#include <coalesce/device/measure/cupti.cuh>
#include <cstdint>
#include <functional>
#include <utility>

namespace coalescing::detail {

using counter_rows = std::vector<std::vector<double>>;

#ifdef COALESCE_DETAIL_HAS_CUPTI

/// Holds the GPU's counters while it lives. Throws `no_counters` where they cannot be had.
class counter_reader {
 public:
  counter_reader(const gpu_facts& gpu, std::vector<const char*> metrics, std::size_t most_kernels)
      : metrics_(std::move(metrics)), most_kernels_(most_kernels) {
    auto start = COALESCE_DETAIL_PARAMS(Profiler_Initialize);
    call_cupti("cuptiProfilerInitialize", start);
    open_host(gpu);
    schedule_metrics();
    auto enable = COALESCE_DETAIL_PARAMS(RangeProfiler_Enable);
    enable.ctx = current_context();
    call_cupti("cuptiRangeProfilerEnable", enable);
    profiler_.reset(enable.pRangeProfilerObject);
  }

  /// One row of metrics for each of the `kernels` that `launch` starts. It is called once for every pass they need.
  counter_rows read(std::size_t kernels, const std::function<void()>& launch) {
    std::vector<std::uint8_t> data = empty_data(most_kernels_);
    auto config = COALESCE_DETAIL_PARAMS(RangeProfiler_SetConfig);
    config.pRangeProfilerObject = profiler_.get();
    config.configSize = schedule_.size();
    config.pConfig = schedule_.data();
    config.counterDataImageSize = data.size();
    config.pCounterDataImage = data.data();
    config.range = CUPTI_AutoRange;
    config.replayMode = CUPTI_UserReplay;     // kernel replay would save and restore all of the caller's memory
    config.maxRangesPerPass = most_kernels_;  // CUPTI keeps the first value that it is given
    config.numNestingLevels = config.minNestingLevel = config.targetNestingLevel = 1;
    call_cupti("cuptiRangeProfilerSetConfig", config);
    for (int pass = 1; !run_pass(launch); ++pass)
      if (pass == most_passes) throw measure_error(measure_error::reason::no_counters, "the profiler never finished");
    auto decode = COALESCE_DETAIL_PARAMS(RangeProfiler_DecodeData);
    decode.pRangeProfilerObject = profiler_.get();
    call_cupti("cuptiRangeProfilerDecodeData", decode);
    if (decode.numOfRangeDropped != 0) refuse_strangers();
    return evaluate(data, kernels);
  }

 private:
  static constexpr int most_passes = 32;

  void open_host(const gpu_facts& gpu) {
    auto chip = COALESCE_DETAIL_PARAMS(Device_GetChipName);
    chip.deviceIndex = static_cast<std::size_t>(gpu.device);
    call_cupti("cuptiDeviceGetChipName", chip);
    auto available = COALESCE_DETAIL_PARAMS(Profiler_GetCounterAvailability);
    available.ctx = current_context();
    call_cupti("cuptiProfilerGetCounterAvailability", available);
    available_.resize(available.counterAvailabilityImageSize);
    available.pCounterAvailabilityImage = available_.data();
    call_cupti("cuptiProfilerGetCounterAvailability", available);
    auto host = COALESCE_DETAIL_PARAMS(Profiler_Host_Initialize);
    host.profilerType = CUPTI_PROFILER_TYPE_RANGE_PROFILER;
    host.pChipName = chip.pChipName;
    host.pCounterAvailabilityImage = available_.data();
    call_cupti("cuptiProfilerHostInitialize", host);
    host_.reset(host.pHostObject);
  }

  void schedule_metrics() {
    auto add = COALESCE_DETAIL_PARAMS(Profiler_Host_ConfigAddMetrics);
    add.pHostObject = host_.get();
    add.ppMetricNames = metrics_.data();
    add.numMetrics = metrics_.size();
    call_cupti("cuptiProfilerHostConfigAddMetrics", add);
    auto size = COALESCE_DETAIL_PARAMS(Profiler_Host_GetConfigImageSize);
    size.pHostObject = host_.get();
    call_cupti("cuptiProfilerHostGetConfigImageSize", size);
    schedule_.resize(size.configImageSize);
    auto image = COALESCE_DETAIL_PARAMS(Profiler_Host_GetConfigImage);
    image.pHostObject = host_.get();
    image.configImageSize = schedule_.size();
    image.pConfigImage = schedule_.data();
    call_cupti("cuptiProfilerHostGetConfigImage", image);
  }

  std::vector<std::uint8_t> empty_data(std::size_t kernels) {
    auto size = COALESCE_DETAIL_PARAMS(RangeProfiler_GetCounterDataSize);
    size.pRangeProfilerObject = profiler_.get();
    size.pMetricNames = metrics_.data();
    size.numMetrics = metrics_.size();
    size.maxNumOfRanges = kernels;
    size.maxNumRangeTreeNodes = static_cast<std::uint32_t>(kernels);
    call_cupti("cuptiRangeProfilerGetCounterDataSize", size);
    std::vector<std::uint8_t> data(size.counterDataSize);
    auto clear = COALESCE_DETAIL_PARAMS(RangeProfiler_CounterDataImage_Initialize);
    clear.pRangeProfilerObject = profiler_.get();
    clear.counterDataSize = data.size();
    clear.pCounterData = data.data();
    call_cupti("cuptiRangeProfilerCounterDataImageInitialize", clear);
    return data;
  }

  /// True after the last pass.
  bool run_pass(const std::function<void()>& launch) {
    auto start = COALESCE_DETAIL_PARAMS(RangeProfiler_Start);
    auto stop = COALESCE_DETAIL_PARAMS(RangeProfiler_Stop);
    start.pRangeProfilerObject = stop.pRangeProfilerObject = profiler_.get();
    call_cupti("cuptiRangeProfilerStart", start);
    launch();
    finish_kernels();
    call_cupti("cuptiRangeProfilerStop", stop);
    return stop.isAllPassSubmitted != 0;
  }

  counter_rows evaluate(const std::vector<std::uint8_t>& data, std::size_t kernels) {
    auto info = COALESCE_DETAIL_PARAMS(RangeProfiler_GetCounterDataInfo);
    info.pCounterDataImage = data.data();
    info.counterDataImageSize = data.size();
    call_cupti("cuptiRangeProfilerGetCounterDataInfo", info);
    if (info.numTotalRanges != kernels) refuse_strangers();
    counter_rows rows(kernels, std::vector<double>(metrics_.size()));
    auto values = COALESCE_DETAIL_PARAMS(Profiler_Host_EvaluateToGpuValues);
    values.pHostObject = host_.get();
    values.pCounterDataImage = data.data();
    values.counterDataImageSize = data.size();
    values.ppMetricNames = metrics_.data();
    values.numMetrics = metrics_.size();
    for (values.rangeIndex = 0; values.rangeIndex < kernels; ++values.rangeIndex) {
      values.pMetricValues = rows[values.rangeIndex].data();
      call_cupti("cuptiProfilerHostEvaluateToGpuValues", values);
    }
    return rows;
  }

  [[noreturn]] static void refuse_strangers() {
    throw measure_error(measure_error::reason::no_counters,
                        "the profiler saw more or fewer kernels than it should; is another thread launching some, or "
                        "does the given launch not start exactly one?");
  }

  struct release {
    void operator()(CUpti_Profiler_Host_Object* host) const {
      auto params = COALESCE_DETAIL_PARAMS(Profiler_Host_Deinitialize);
      params.pHostObject = host;
      attempt("cuptiProfilerHostDeinitialize", params);
    }
    void operator()(CUpti_RangeProfiler_Object* profiler) const {
      auto params = COALESCE_DETAIL_PARAMS(RangeProfiler_Disable);
      params.pRangeProfilerObject = profiler;
      attempt("cuptiRangeProfilerDisable", params);
    }
    template <class Params>
    static bool attempt(const char* name, Params& params) {
      try {
        call_cupti(name, params);
        return true;
      } catch (const measure_error&) {
        return false;  // a destructor can do no more, and the next reader reports a profiler that is still held
      }
    }
  };

  std::vector<const char*> metrics_;
  std::size_t most_kernels_;
  std::vector<std::uint8_t> available_;
  std::vector<std::uint8_t> schedule_;
  std::unique_ptr<CUpti_Profiler_Host_Object, release> host_;
  std::unique_ptr<CUpti_RangeProfiler_Object, release> profiler_;
};

#else

class counter_reader {
 public:
  counter_reader(const gpu_facts& /*gpu*/, const std::vector<const char*>& /*metrics*/, std::size_t /*most_kernels*/) {
    refuse();
  }
  counter_rows read(std::size_t /*kernels*/, const std::function<void()>& /*launch*/) { return refuse(); }

 private:
  static counter_rows refuse() {
    throw measure_error(measure_error::reason::no_counters,
                        "built without <cupti_range_profiler.h>, which CUPTI 12.6.80 and later have in include or in "
                        "extras/CUPTI/include");
  }
};

#endif

}  // namespace coalescing::detail
