// The GPUs whose rules apply to an access.
#pragma once

#include <coalesce/hardware/targets.hpp>
#include <coalesce/support/mp11.hpp>
#include <coalesce/support/why.hpp>

namespace coalescing::detail {

/// For an access that names none.
using default_targets = mp::mp_list<sm<90>>;

template <class Target, class = void>
struct target_mistake : first_mistake_of<why::not_a_target<Target>> {};
template <class Target>
struct target_mistake<Target, std::enable_if_t<std::is_same_v<decltype(Target::rules), const architecture>>>
    : first_mistake_of<> {};

/// What the arguments of `.on` come to.
template <class... Targets>
struct target_list {
  using type = mp::mp_list<Targets...>;
  using mistake = first_mistake<typename target_mistake<Targets>::type...>;
};

}  // namespace coalescing::detail
