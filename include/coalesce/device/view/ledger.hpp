// Verifies, in a debug build, that bound values satisfy their facts and agree with one another.
//
// A kernel verifies a value once, when it is bound; values from `each` need no check. `data` is verified on use, since
// it may be garbage in a thread that fails the guard. Checks that relate several values of one access need
// COALESCE_VERIFY=2.
#pragma once

#include <coalesce/device/view/promises.hpp>
#include <coalesce/index/bind.hpp>
#include <coalesce/support/compiler.hpp>

namespace coalescing::detail {
namespace views {

/// The character of a name; an enumerator has none.
template <auto Name>
inline constexpr char letter_of = std::is_same_v<decltype(Name), char> ? static_cast<char>(Name) : '#';

/// Compares each lane with the first active one of its group.
template <auto Name, int Lanes>
COALESCE_DETAIL_INLINE void verify_same_in_lanes([[maybe_unused]] integer value) {
#ifdef __CUDA_ARCH__
  const unsigned together = __activemask();
  unsigned group = together;
  if constexpr (Lanes < 32) {
    unsigned own = 0;
    asm("mov.u32 %0, %%laneid;" : "=r"(own));
    group &= ((1U << Lanes) - 1) << (own / Lanes * Lanes);
  }
  const integer first = __shfl_sync(together, value, __ffs(static_cast<int>(group)) - 1);
  if (first == value) return;
  if constexpr (Lanes < 32)
    broken("coalesce: '%c' is both %lld and %lld in one group of %lld lanes\n", letter_of<Name>, first, value, Lanes);
  else
    broken("coalesce: '%c' is both %lld and %lld in one warp: make it data\n", letter_of<Name>, first, value);
#endif
}

template <auto Name>
COALESCE_DETAIL_INLINE void verify_turn(integer value, integer begin, integer end, integer step) {
  const bool inside = step > 0 ? begin <= value && value < end : end < value && value <= begin;
  if (step == 0 || !inside || (value - begin) % step != 0)
    broken("coalesce: '%c' is %lld, which is no turn of its loop from %lld to %lld\n", letter_of<Name>, value, begin,
           end);
}

template <class Expression>
inline constexpr bool is_data = false;
template <auto Name, sharing Sharing, integer First, integer Step, integer Count>
inline constexpr bool is_data<expr<value_tag<Name, Sharing, First, Step, Count>>> = Sharing != sharing::launch;

/// Whether an expression has something that binding could not verify: `data`, or the grid's size.
template <class Expression>
inline constexpr bool is_verified_on_use = false;
template <class Tag, class... Operands>
inline constexpr bool is_verified_on_use<expr<Tag, Operands...>> = (is_verified_on_use<Operands> || ...);
template <builtin Which>
inline constexpr bool is_verified_on_use<builtin_expr<Which>> = is_among<Which, builtin::grid_dim_x>;
template <class Value, class Symbol>
inline constexpr bool is_verified_on_use<expr<holding<Value>, Symbol>> = is_data<Symbol>;

template <class Symbol>
using key_of = typename symbol_traits<Symbol>::key;

/// What a walk looks at.
enum class verify_scope {
  everything,
  within_thread,  // all but whether the lanes agree, which would take a shuffle
  on_use,         // only what `is_verified_on_use`
};

/// Walks expressions, and remembers the value of each name in `Keys`.
template <class Launch, class Given, class Keys, verify_scope Scope>
struct ledger {
  const Given& given;
  integer values[mp::mp_size<Keys>::value + 1] = {};
  bool seen[mp::mp_size<Keys>::value + 1] = {};

  template <class Other>
  COALESCE_DETAIL_INLINE void visit(const Other& /*not an expression, or one without operands*/) {}

  template <builtin Which>
  COALESCE_DETAIL_INLINE void visit(const builtin_expr<Which>& /*node*/) {
    if constexpr (is_among<Which, builtin::grid_dim_x> && Launch::grid::kind == grid_kind::fixed) {
      constexpr integer stated = Launch::template values<Which>.high;
      const int size = this_thread().grid_size[axis_of<Which, builtin::grid_dim_x>];
      if (size != stated)
        broken("coalesce: grid_dim_%c is %lld, but was stated as %lld\n",
               char{'x' + axis_of<Which, builtin::grid_dim_x>}, size, stated);
    }
  }

  template <class Tag, class First, class... Rest>
  COALESCE_DETAIL_INLINE void visit([[maybe_unused]] const expr<Tag, First, Rest...>& node) {
    if constexpr (Scope != verify_scope::on_use || is_verified_on_use<expr<Tag, First, Rest...>>) {
      visit(node.first);
      if constexpr (sizeof...(Rest) >= 1) visit(node.second);
      if constexpr (sizeof...(Rest) >= 2) visit(node.third);
      verify(node.tag, node.first);
    }
  }

  template <class... Items, std::size_t... Positions>
  COALESCE_DETAIL_INLINE void visit_all([[maybe_unused]] const pack<Items...>& items,
                                        mp::index_sequence<Positions...> /*positions*/) {
    (visit(item_at<Positions>(items)), ...);
  }

  template <class Tag, class Operand>
  COALESCE_DETAIL_INLINE void verify(Tag /*holds nothing*/, const Operand& /*first*/) {}
  template <class Value, class Symbol>
  COALESCE_DETAIL_INLINE void verify(holding<Value> held, const Symbol& symbol) {
    verify_value(static_cast<integer>(held.value), symbol);
  }

 private:
  template <auto Name, int Lanes>
  COALESCE_DETAIL_INLINE void note([[maybe_unused]] integer value) {
    if constexpr (Lanes > 1 && Scope != verify_scope::within_thread) verify_same_in_lanes<Name, Lanes>(value);
    if constexpr (!mp::mp_empty<Keys>::value) {
      constexpr std::size_t at = mp::mp_find<Keys, why::name<Name>>::value;
      if (seen[at] && values[at] != value)
        broken("coalesce: '%c' is both %lld and %lld in one access: give each loop and value a name of its own\n",
               letter_of<Name>, values[at], value);
      values[at] = value;
      seen[at] = true;
    }
  }

  template <auto Name, sharing Sharing, integer First, integer Step, integer Count>
  COALESCE_DETAIL_INLINE void verify_value(integer value,
                                           expr<value_tag<Name, Sharing, First, Step, Count>> /*symbol*/) {
    constexpr integer last = First + (Count - 1) * Step;
    if (value < First || value > last)
      broken("coalesce: '%c' is %lld, but its facts say from %lld to %lld\n", letter_of<Name>, value, First, last);
    if ((value - First) % Step != 0)
      broken("coalesce: '%c' is %lld, but its facts say %lld plus a multiple of %lld\n", letter_of<Name>, value, First,
             Step);
    note<Name, lanes_in<Sharing>>(value);
  }

  template <auto Name, integer Begin, integer End, integer Step>
  COALESCE_DETAIL_INLINE void verify_value(integer value, expr<loop_tag<Name, Begin, End, Step>> /*symbol*/) {
    verify_turn<Name>(value, Begin, End, Step);
    note<Name, max_lanes>(value);
  }

  template <auto Name, class... Bounds>
  COALESCE_DETAIL_INLINE void verify_value(integer value, [[maybe_unused]] expr<range_tag<Name>, Bounds...> symbol) {
    if constexpr (is_fine<missing_values<Given, Bounds...>>)
      verify_turn<Name>(value, value_in<Launch>(symbol.first, given), value_in<Launch>(symbol.second, given),
                        value_in<Launch>(symbol.third, given));
    note<Name, 1>(value);
  }

  template <std::size_t Position>
  COALESCE_DETAIL_INLINE void verify_value(integer /*value*/, expr<plain_tag<Position>> /*symbol*/) {}

  /// A value bound to any other expression, such as `warp`, must be that expression's.
  template <class Expression>
  COALESCE_DETAIL_INLINE void verify_value([[maybe_unused]] integer value, [[maybe_unused]] Expression expression) {
    if constexpr (is_fine<missing_values<Given, Expression>>) {
      const integer own = value_in<Launch>(expression, given);
      if (own != value) broken("coalesce: %lld is bound to an expression whose value is %lld\n", value, own);
    }
  }

  template <sharing Sharing>
  static constexpr int lanes_in = lanes_sharing(Sharing);
};

template <class... Expressions>
using keys_in = mp::mp_transform<key_of, symbols_of<Expressions...>>;

/// Out of line, so that an unrolled loop does not repeat this code in every iteration.
template <class Launch, class... Given, class... Expressions>
COALESCE_HOST_DEVICE COALESCE_DETAIL_COLD void verify_everything(pack<Given...> given, Expressions... expressions) {
  ledger<Launch, pack<Given...>, keys_in<Given..., Expressions...>, verify_scope::everything> book{given};
  book.visit_all(given, mp::index_sequence_for<Given...>{});
  (book.visit(expressions), ...);
}

/// Verifies that the values in these expressions satisfy their facts, and agree with each other and with `given`.
template <class Launch, class Given, class... Expressions>
COALESCE_DETAIL_INLINE void verify_values([[maybe_unused]] const Given& given,
                                          [[maybe_unused]] const Expressions&... expressions) {
  if constexpr (verifies_each_use) {
    verify_everything<Launch>(given, expressions...);
  } else if constexpr (verifies && (is_verified_on_use<Expressions> || ...)) {
    ledger<Launch, Given, mp::mp_list<>, verify_scope::on_use> book{given};
    (book.visit(expressions), ...);
  }
}

/// Verifies the values that a view is constructed with. They may have been bound on the host, where `bind` checks
/// nothing.
template <class Launch, class... Given>
COALESCE_DETAIL_INLINE void verify_given([[maybe_unused]] const pack<Given...>& given) {
  if constexpr (verifies_each_use) {
    verify_everything<Launch>(given);
  } else if constexpr (verifies && (holds_values<Given> || ...)) {
    ledger<Launch, pack<Given...>, keys_in<Given...>, verify_scope::within_thread> book{given};
    book.visit_all(given, mp::index_sequence_for<Given...>{});
  }
}

}  // namespace views

#ifdef __CUDA_ARCH__
template <class Value, class Symbol>
COALESCE_DETAIL_INLINE constexpr void on_binding([[maybe_unused]] const expr<holding<Value>, Symbol>& bound) {
  if constexpr (views::verifies && !views::is_data<Symbol>) {
    const views::pack<> nothing{};
    if (!COALESCE_DETAIL_IN_CONSTANT_EVALUATION())
      views::ledger<views::launch<>, views::pack<>, mp::mp_list<>, views::verify_scope::everything>{nothing}.verify(
          bound.tag, bound.first);
  }
}
#endif

}  // namespace coalescing::detail
