// The memory costs and faults of one launch of a compiled kernel, from its machine code: no description, and no GPU.
// For host code on Linux. It runs the toolkit's cuobjdump and nvdisasm.
#pragma once

#ifndef __linux__
#error "coalesce: the audit runs only on Linux. On Windows, use WSL"
#else

#include <coalesce/audit/arguments.hpp>
#include <coalesce/audit/binary/own_program.hpp>
#include <coalesce/audit/described.hpp>
#include <coalesce/audit/findings/examine.hpp>
#include <coalesce/audit/output/html.hpp>
#include <coalesce/audit/output/sarif.hpp>

#include <cstdint>

namespace coalescing {

/// Its data are those of `launch_findings` in audit/report.hpp.
struct audit_report : detail::auditing::launch_findings {
  std::string text() const { return detail::auditing::as_text(*this, detail::auditing::detail_level::verbose); }
  std::string json() const { return detail::auditing::as_json(*this).object(); }
  std::string sarif() const { return detail::auditing::as_sarif({*this}); }
  std::string html() const { return detail::auditing::as_html("Audit of " + kernel, {*this}); }

  /// A message for each fault, each line over a budget, and each thing that is not known. Empty if the gate is passed.
  std::vector<std::string> failures(const audit_gate& gate = {}) const {
    std::vector<std::string> all;
    for (const auto& it : detail::auditing::failures_of(*this, gate))
      all.emplace_back(detail::auditing::trimmed(detail::auditing::message_at(it.at, *this, "error", it.message)));
    return all;
  }

  /// A message for each description whose width, count or cost is not that of the machine code, and for each
  /// instruction that none covers. `parts` are the descriptions, and any values for them as `tally` takes those.
  template <class... Parts>
  std::vector<std::string> differences(const Parts&... parts) const {
    return detail::auditing::differences_from(*this, parts...);
  }
};

namespace detail::auditing {

template <class Type, class = void>
inline constexpr bool is_host_array = false;
template <class Type>
inline constexpr bool is_host_array<Type, std::void_t<decltype(std::data(std::declval<const Type&>())),
                                                      decltype(std::size(std::declval<const Type&>()))>> = true;

template <class Parameter, class Argument>
std::string bytes_of_argument(audit_launch& launch, const Argument& argument) {
  const auto bytes = [](const Parameter& it) {
    return std::string(reinterpret_cast<const char*>(&it), sizeof(Parameter));
  };
  if constexpr (std::is_pointer_v<Parameter> && is_host_array<Argument>) {
    return bytes(launch.buffer(argument));
  } else if constexpr (std::is_arithmetic_v<Parameter> && std::is_arithmetic_v<Argument>) {
    return bytes(static_cast<Parameter>(argument));
  } else {
    return bytes(argument);
  }
}

}  // namespace detail::auditing

/// Fills a `CUtensorMap` for a kernel under audit. It takes the arguments of `cuTensorMapEncodeTiled`, with an address
/// from `launch.buffer`, and needs no driver. A real GPU cannot use the map.
template <class TensorMap>
void audit_tensor_map(TensorMap* map, unsigned type, unsigned rank, const void* address, const std::uint64_t* dim,
                      const std::uint64_t* strides, const std::uint32_t* box, const std::uint32_t* element_strides,
                      unsigned interleave, unsigned swizzle, unsigned /*l2_promotion*/, unsigned oob_fill) {
  static_assert(sizeof(TensorMap) == detail::auditing::tensor_map::size,
                "coalesce: audit_tensor_map fills a CUtensorMap");
  detail::auditing::encode_tiled(type, rank, reinterpret_cast<std::uintptr_t>(address), dim, strides, box,
                                 element_strides, interleave, swizzle, oob_fill)
      .bytes()
      .copy(reinterpret_cast<char*>(map), sizeof(TensorMap));
}

/// Audits a `__global__` function of this program, compiled with -lineinfo. The arguments are those of a real launch,
/// but a pointer may also be a host array, which gives the buffer's size and contents, or come from `launch.buffer`.
template <class... Parameters, class... Arguments>
audit_report audit(void (*kernel)(Parameters...), const audit_launch& launch, const Arguments&... arguments) {
  namespace inner = detail::auditing;
  static_assert(sizeof...(Parameters) == sizeof...(Arguments),
                "coalesce: audit takes an argument for each of the kernel's parameters");
  audit_launch own = launch;
  std::vector<std::string> bytes;
  if constexpr (sizeof...(Parameters) == sizeof...(Arguments))
    bytes = {inner::bytes_of_argument<Parameters>(own, arguments)...};
  const auto& found = inner::own_kernel(reinterpret_cast<std::uintptr_t>(kernel), own.architecture, own.needs_lines);
  return {inner::examine(found.code, found.text, own, bytes)};
}

/// Audits the one kernel of a file that matches a pattern, with arguments as coalesce-audit takes them.
inline audit_report audit(const std::string& file, const std::string& kernel, const audit_launch& launch,
                          const std::string& arguments = "") {
  namespace inner = detail::auditing;
  const std::vector<inner::kernel> kernels = inner::kernels_in(file, launch.architecture);
  const std::vector<const inner::kernel*> found = inner::matching(kernels, kernel);
  if (found.size() > 1)
    throw audit_error(inner::in_quotes(kernel) + " matches several kernels, such as " + found[0]->signature.text() +
                      " and " + found[1]->signature.text());
  audit_launch own = launch;
  const std::vector<std::string> bytes = inner::argument_reader(inner::given_to(own), "").read(*found[0], arguments);
  return {inner::examine(*found[0], inner::disassembler(found).listing_of(*found[0], own.needs_lines), own, bytes,
                         arguments)};
}

}  // namespace coalescing

#endif
