// A build for several GPUs proves an access once for all those whose rules for it are equal.
#pragma once

#include <coalesce/analysis/instructions.hpp>

namespace coalescing::detail {

/// Whether a proof on one target also holds on the other, with a basis that is no stronger. A global atomic's bound
/// depends on its basis, so for those the bases must be equal.
template <class Access, class Target, class Other, class... Places>
constexpr bool stands_for(mp::mp_list<Places...> /*parts*/) {
  return Target::rules.lanes == Other::rules.lanes &&
         (!is_matrix(Access::site::operation) ||
          Target::rules.shared.reads_every_row_address == Other::rules.shared.reads_every_row_address) &&
         ((std::is_same_v<typename instruction<Access, Places, Target>::mistake,
                          typename instruction<Access, Places, Other>::mistake> &&
           instruction<Access, Places, Target>::operation == instruction<Access, Places, Other>::operation &&
           cost_alike(instruction<Access, Places, Target>::rule, instruction<Access, Places, Other>::rule) &&
           (instruction<Access, Places, Target>::rule.basis == instruction<Access, Places, Other>::rule.basis ||
            (instruction<Access, Places, Target>::rule.basis > instruction<Access, Places, Other>::rule.basis &&
             !(is_atomic(Access::site::operation) && Places::traits::space == space::global)))) &&
          ...);
}

template <class Access, class Targets = typename Access::targets>
struct distinct_targets {
  using parts = typename parts_of<typename Access::site::place, Access::stated_width>::type;
  template <class Target, class Other>
  using covers = mp::mp_bool<stands_for<Access, Target, Other>(parts{})>;
  template <class Target>
  struct covered_by {
    template <class Other>
    using fn = covers<Target, Other>;
  };
  template <class Other>
  struct covering {
    template <class Target>
    using fn = covers<Target, Other>;
  };

  template <class Kept, class Next>
  using with = mp::mp_if<mp::mp_any_of_q<Kept, covering<Next>>, Kept,
                         mp::mp_push_back<mp::mp_remove_if_q<Kept, covered_by<Next>>, Next>>;
  using type = mp::mp_fold<Targets, mp::mp_list<>, with>;
};
template <class Access, class Target>
struct distinct_targets<Access, mp::mp_list<Target>> {
  using type = mp::mp_list<Target>;
};

}  // namespace coalescing::detail
