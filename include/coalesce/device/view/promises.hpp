// Verifies, in a debug build, what a proof took on trust. With NDEBUG, none of this is instantiated.
#pragma once

#include <coalesce/device/view/compute.hpp>
#include <coalesce/hardware/request.hpp>
#include <coalesce/layout/shapes.hpp>
#include <coalesce/support/mp11.hpp>

#ifndef COALESCE_VERIFY
#ifdef NDEBUG
#define COALESCE_VERIFY 0
#else
#define COALESCE_VERIFY 1
#endif
#endif

#include <cstdio>
#include <cstdlib>

#ifdef __CUDA_ARCH__
#define COALESCE_DETAIL_COLD __noinline__
#else
#define COALESCE_DETAIL_COLD
#endif

namespace coalescing::detail::views {

inline constexpr bool verifies = COALESCE_VERIFY != 0;

/// Prints one line and ends the kernel, or the program.
template <class... Figures>
COALESCE_HOST_DEVICE COALESCE_DETAIL_COLD void report_broken(const char* format, Figures... figures) {
#ifdef __CUDA_ARCH__
  unsigned lanes_below = 0;
  asm("mov.u32 %0, %%lanemask_lt;" : "=r"(lanes_below));
  const unsigned together = __activemask();
  if ((together & lanes_below) == 0) printf(format, figures...);
  __syncwarp(together);
  __trap();
#else
  std::fprintf(stderr, format, figures...);
  std::abort();
#endif
}

/// A `char` is for `%c`, and every other figure for `%lld`.
template <class... Figures>
COALESCE_DETAIL_INLINE void broken(const char* format, Figures... figures) {
  report_broken(format, static_cast<std::conditional_t<std::is_same_v<Figures, char>, int, integer>>(figures)...);
}

/// The character of a name; an enumerator has none.
template <auto Name>
inline constexpr char letter_of = std::is_same_v<decltype(Name), char> ? static_cast<char>(Name) : '#';

template <integer SizeX, integer SizeY, integer SizeZ>
COALESCE_DETAIL_INLINE bool is_shape(const int* size, block_shape<SizeX, SizeY, SizeZ> /*shape*/) {
  return size[0] == SizeX && size[1] == SizeY && size[2] == SizeZ;
}

template <class... Shapes>
COALESCE_DETAIL_INLINE void verify_block(block_shapes<Shapes...> /*stated*/) {
  const thread_place here = this_thread();
  const int* size = here.block_size;
  if (sizeof...(Shapes) != 0 && !(is_shape(size, Shapes{}) || ...))
    broken("coalesce: the block is %lld x %lld x %lld, which is not the stated shape\n", size[0], size[1], size[2]);
}

/// A proof for a grid covers every smaller one, unless the grid's size enters it: `ledger` sees to that.
template <class Launch>
COALESCE_DETAIL_INLINE void verify_launch() {
  if constexpr (verifies) {
    verify_block(typename Launch::blocks{});
    if constexpr (Launch::grid::kind == grid_kind::fixed) {
      constexpr triple stated = Launch::grid::size;
      const thread_place here = this_thread();
      const int* size = here.grid_size;
      if (size[0] > stated.x || size[1] > stated.y || size[2] > stated.z)
        broken("coalesce: the grid is %lld x %lld x %lld, which is more than stated\n", size[0], size[1], size[2]);
    }
  }
}

template <class Traits>
COALESCE_DETAIL_INLINE void verify_alignment(const void* base) {
  const auto offset = static_cast<integer>(reinterpret_cast<std::size_t>(base) % Traits::base_alignment);
  if (offset != Traits::base_offset)
    broken("coalesce: the base is %lld bytes past a multiple of %lld, but the buffer says %lld: state aligned_to\n",
           offset, Traits::base_alignment, Traits::base_offset);
}

/// That a pointer is where its buffer says.
template <class Traits>
COALESCE_DETAIL_INLINE void verify_base(const void* base) {
#ifdef __CUDA_ARCH__
  const bool right = Traits::space == space::shared     ? __isShared(base) != 0
                     : Traits::space == space::constant ? __isShared(base) == 0 && __isLocal(base) == 0
                                                        : __isGlobal(base) != 0 || base == nullptr;
  if (!right)
    broken("coalesce: the pointer %llx is not in the buffer's memory space\n", reinterpret_cast<std::size_t>(base));
#endif
  verify_alignment<Traits>(base);
}

template <auto Name>
COALESCE_DETAIL_INLINE void verify_same_in_warp([[maybe_unused]] integer value) {
#ifdef __CUDA_ARCH__
  const unsigned together = __activemask();
  const integer first = __shfl_sync(together, value, __ffs(static_cast<int>(together)) - 1);
  if (first != value)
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

template <class Symbol>
using key_of = typename symbol_traits<Symbol>::key;

/// Walks expressions, and remembers the value of each name in `Keys`.
template <class Launch, class Given, class Keys>
struct ledger {
  const Given& given;
  integer values[mp::mp_size<Keys>::value + 1] = {};
  bool seen[mp::mp_size<Keys>::value + 1] = {};

  template <class Other>
  COALESCE_DETAIL_INLINE void visit(Other /*not an expression, or one without operands*/) {}

  template <builtin Which>
  COALESCE_DETAIL_INLINE void visit(builtin_expr<Which> /*node*/) {
    if constexpr (is_among<Which, builtin::grid_dim_x> && Launch::grid::kind == grid_kind::fixed) {
      constexpr integer stated = Launch::template values<Which>.high;
      const int size = this_thread().grid_size[axis_of<Which, builtin::grid_dim_x>];
      if (size != stated)
        broken("coalesce: grid_dim_%c is %lld, but was stated as %lld\n",
               char{'x' + axis_of<Which, builtin::grid_dim_x>}, size, stated);
    }
  }

  template <class Tag, class First, class... Rest>
  COALESCE_DETAIL_INLINE void visit(expr<Tag, First, Rest...> node) {
    visit(node.first);
    if constexpr (sizeof...(Rest) >= 1) visit(node.second);
    if constexpr (sizeof...(Rest) >= 2) visit(node.third);
    verify(node.tag, node.first);
  }

  template <class... Items, std::size_t... Positions>
  COALESCE_DETAIL_INLINE void visit_all([[maybe_unused]] const pack<Items...>& items,
                                        mp::index_sequence<Positions...> /*positions*/) {
    (visit(item_at<Positions>(items)), ...);
  }

 private:
  template <class Tag, class Operand>
  COALESCE_DETAIL_INLINE void verify(Tag /*holds nothing*/, Operand /*first*/) {}
  template <class Value, class Symbol>
  COALESCE_DETAIL_INLINE void verify(holding<Value> held, Symbol symbol) {
    verify_value(static_cast<integer>(held.value), symbol);
  }

  template <auto Name>
  COALESCE_DETAIL_INLINE void note(integer value) {
    constexpr std::size_t at = mp::mp_find<Keys, why::name<Name>>::value;
    if (seen[at] && values[at] != value)
      broken("coalesce: '%c' is both %lld and %lld in one access: give each loop and value a name of its own\n",
             letter_of<Name>, values[at], value);
    values[at] = value;
    seen[at] = true;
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
    if constexpr (Sharing != sharing::none) verify_same_in_warp<Name>(value);
    note<Name>(value);
  }

  template <auto Name, integer Begin, integer End, integer Step>
  COALESCE_DETAIL_INLINE void verify_value(integer value, expr<loop_tag<Name, Begin, End, Step>> /*symbol*/) {
    verify_turn<Name>(value, Begin, End, Step);
    verify_same_in_warp<Name>(value);
    note<Name>(value);
  }

  template <auto Name, class... Bounds>
  COALESCE_DETAIL_INLINE void verify_value(integer value, expr<range_tag<Name>, Bounds...> symbol) {
    if constexpr (is_fine<missing_values<Given, Bounds...>>)
      verify_turn<Name>(value, value_in<Launch>(symbol.first, given), value_in<Launch>(symbol.second, given),
                        value_in<Launch>(symbol.third, given));
    note<Name>(value);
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
};

template <class Layout>
inline constexpr bool is_pitched = Layout::in_bytes;
template <class Pitch>
inline constexpr bool is_pitched<pitched_by<Pitch>> = true;

/// Rows that are longer than the pitch overlap, and the last leaves the allocation. A reader may want them to overlap.
template <class Traits, class Launch, class Given>
COALESCE_DETAIL_INLINE void verify_pitch([[maybe_unused]] const Given& given) {
  using columns = mp::mp_back<typename Traits::extents>;
  if constexpr (is_pitched<typename Traits::layout> && !Traits::is_const &&
                !std::is_same_v<columns, number<unbounded>>) {
    using row = decltype(Traits::offset(number<0>{}, columns{}));
    using pitch = decltype(Traits::offset(number<1>{}, number<0>{}));
    if constexpr (is_fine<missing_values<Given, row, pitch>>) {
      const integer length = value_in<Launch>(row{}, given);
      const integer step = value_in<Launch>(pitch{}, given);
      if (length > step) broken("coalesce: a row of %lld is longer than the pitch, %lld\n", length, step);
    }
  }
}

/// A call of its own, so that an unrolled loop does not compile it again for each turn.
template <class Launch, class... Given, class... Expressions>
COALESCE_HOST_DEVICE COALESCE_DETAIL_COLD void audit(pack<Given...> given, Expressions... expressions) {
  using keys = mp::mp_transform<key_of, symbols_of<Given..., Expressions...>>;
  ledger<Launch, pack<Given...>, keys> book{given};
  book.visit_all(given, mp::index_sequence_for<Given...>{});
  (book.visit(expressions), ...);
}

/// That the values held by these expressions keep to their facts, and agree with each other and with `given`.
template <class Launch, class Given, class... Expressions>
COALESCE_DETAIL_INLINE void verify_values([[maybe_unused]] const Given& given,
                                          [[maybe_unused]] Expressions... expressions) {
  if constexpr (verifies) audit<Launch>(given, expressions...);
}

}  // namespace coalescing::detail::views
