// The GPUs whose rules apply to an access.
#pragma once

#include <coalesce/hardware/targets.hpp>
#include <coalesce/support/mp11.hpp>
#include <coalesce/support/why.hpp>

#ifdef COALESCE_TARGETS
#include <coalesce/hardware/amd.hpp>
#endif

namespace coalescing {
namespace detail {

/// A set of targets that can be used wherever one target can.
template <class... Targets>
struct target_set {};

template <int... Architectures>
using targets_for = target_set<sm<Architectures / 10>...>;

template <class Target, class = void>
struct target_mistake : first_mistake_of<why::not_a_target<Target>> {};
template <class Target>
struct target_mistake<Target, std::enable_if_t<std::is_same_v<decltype(Target::rules), const architecture>>>
    : first_mistake_of<> {};

/// Flattens the arguments of `.on` into a list without duplicates.
template <class... Targets>
struct target_list {
  using type = mp::mp_unique<mp::mp_append<mp::mp_list<>, typename target_list<Targets>::type...>>;
  using mistake = first_mistake<typename target_list<Targets>::mistake...>;
};
template <class Target>
struct target_list<Target> {
  using type = mp::mp_list<Target>;
  using mistake = typename target_mistake<Target>::type;
};
template <class... Targets>
struct target_list<target_set<Targets...>> : target_list<Targets...> {};

}  // namespace detail

/// The architectures that nvcc is compiling for, all of them in each of its passes. Without nvcc, `sm_90`. Not inline,
/// since its type differs between the files of a program.
#if defined(__CUDA_ARCH_LIST__) && (defined(__NVCC__) || defined(__CUDACC_RTC__))
constexpr detail::targets_for<__CUDA_ARCH_LIST__> compiled_targets{};
#elif defined(__CUDACC_RTC__)
constexpr detail::targets_for<__CUDA_ARCH__> compiled_targets{};
#else
constexpr detail::targets_for<900> compiled_targets{};
#endif

namespace detail {

/// For an access that names none.
#ifdef COALESCE_TARGETS
namespace by_macro {
namespace co = coalescing;  // NOLINT(misc-unused-alias-decls): the macro may use it
template <class... Targets>
target_list<Targets...> list_of(Targets...);
using targets = decltype(list_of(COALESCE_TARGETS));
static_assert(is_fine<targets::mistake>, "coalesce: COALESCE_TARGETS takes targets, such as sm_80, sm_90");
}  // namespace by_macro
using default_targets = by_macro::targets::type;
#else
using default_targets = target_list<std::remove_const_t<decltype(compiled_targets)>>::type;
#endif

}  // namespace detail
}  // namespace coalescing
