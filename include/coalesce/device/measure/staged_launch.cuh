// Puts a launch's memory and arrays on the GPU, and starts its kernels.
#pragma once

#include <coalesce/device/measure/access_kernel.cuh>
#include <coalesce/support/mp11.hpp>

namespace coalescing::detail {

template <class Launch>
class staged_launch {
 public:
  template <class... Arguments>
  staged_launch(const gpu_facts& gpu, const preparation& prepared, const Arguments&... arguments)
      : gpu_(gpu), inputs_(prepared.inputs), global_(static_cast<std::size_t>(reach_in(space::global, prepared.seen))) {
    require_parts(typename Launch::parts{});
    if (const integer bytes = reach_in(space::constant, prepared.seen); bytes > measured_constant_bytes)
      throw measure_error(measure_error::reason::out_of_memory,
                          "the access reaches " + std::to_string(bytes) + " bytes of constant memory, and " +
                              std::to_string(measured_constant_bytes) + " can be measured");
    const integer shared_bytes = reach_in(space::shared, prepared.seen);
    reserve_shared(gpu, counted_kernel<Launch>, shared_bytes);
    memory_ = {reinterpret_cast<device_address>(global_.data()), static_cast<int>(shared_bytes)};
    (upload(arguments), ...);

    start_counted(0);
    finish_kernels();
    if (fingerprint_.to_host().front() != prepared.seen.fingerprint)
      throw measure_error(
          measure_error::reason::unsupported,
          "the GPU computed other addresses than the host; a function given to apply must be __host__ __device__");
  }

  void start_counted(int repeats) const {
    // Reserve half of a multiprocessor's shared memory to keep a second block off it. Only shared-memory counters need
    // that.
    constexpr bool alone = Launch::traits::space == space::shared;
    const std::size_t bytes =
        reserve_shared(gpu_, counted_kernel<Launch>, most(memory_.shared_bytes, alone ? gpu_.shared_bytes / 2 : 0));
    const auto blocks = static_cast<unsigned>(gpu_.multiprocessors * (alone ? 1 : 16));
    start_kernel(counted_kernel<Launch>, blocks, 32, bytes, inputs_, memory_, repeats, fingerprint_.data());
  }

  void start_timed() const {
    const auto extent = [](triple size) {
      return dim3(static_cast<unsigned>(size.x), static_cast<unsigned>(size.y), static_cast<unsigned>(size.z));
    };
    const std::size_t bytes = reserve_shared(gpu_, timed_kernel<Launch>, memory_.shared_bytes);
    start_kernel(timed_kernel<Launch>, extent(inputs_.grid), extent(Launch::block::size), bytes, inputs_, memory_);
  }

 private:
  static integer reach_in(space memory, const dry_totals& seen) {
    return memory == Launch::traits::space ? seen.reach : memory == space::constant ? 0 : seen.other_reach;
  }

  template <class... Parts>
  void require_parts(mp::mp_list<Parts...> /*parts*/) const {
    (require_instruction<ptx_of<Launch, Parts>>(gpu_, counted_kernel<Launch>), ...);
  }

  template <class Other>
  void upload(const Other& /*not_an_array*/) {}
  template <class Symbol, class Element, class Index>
  void upload([[maybe_unused]] const array_binding<Symbol, Element, Index>& given) {
    if constexpr (mp::mp_contains<typename Launch::symbols, Symbol>::value) {
      const auto array =
          std::make_shared<device_array<Element>>(given.elements, static_cast<std::size_t>(most(given.size, 0)));
      inputs_.arrays[Launch::template value_slot<Symbol>] = array->data();
      arrays_.push_back(array);
    }
  }

  gpu_facts gpu_;
  launch_inputs inputs_;
  device_array<char> global_;
  device_array<unsigned long long> fingerprint_{1};
  std::vector<std::shared_ptr<void>> arrays_;
  arena memory_;
};

}  // namespace coalescing::detail
