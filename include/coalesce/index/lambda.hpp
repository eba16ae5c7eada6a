// Under C++20, a lambda serves as an index or a guard, so that a kernel's formula can be pasted as it stands.
//
// Its parameters are `threadIdx`, `blockIdx`, `blockDim` and `gridDim`, or the first few of them. It is traced into an
// ordinary expression where it can be. Otherwise the analysis calls it, as it does a function under `apply`.
#pragma once

#include <coalesce/support/compiler.hpp>

#if COALESCE_DETAIL_STANDARD >= 202002L

#include <coalesce/index/functions.hpp>
#include <coalesce/index/threads.hpp>
#include <coalesce/index/trace_checks.hpp>
#include <coalesce/index/variables.hpp>
#include <coalesce/support/mp11.hpp>

namespace coalescing {
namespace why {
struct lambda_must_not_capture;
struct lambda_must_return_an_integer;
struct lambda_with_min_or_max_must_not_use_sizeof_its_arguments;
struct lambda_takes_threadIdx_blockIdx_blockDim_gridDim_then_the_variables;
}  // namespace why

namespace detail {

/// A stand-in for `threadIdx` and the other built-in variables. It converts to a `uint3` or `dim3` parameter.
template <class Value>
struct built_in {
  Value x, y, z;

  template <class Other>
  requires requires(Other other) {
    other.x + other.y + other.z;
  }
  COALESCE_HOST_DEVICE constexpr operator Other() const { return {unsigned{x}, unsigned{y}, unsigned{z}}; }
};

template <builtin... Which>
using builtins = mp::mp_list<builtin_expr<Which>...>;
using built_in_inputs =
    builtins<builtin::tx, builtin::ty, builtin::tz, builtin::bx, builtin::by, builtin::bz, builtin::block_dim_x,
             builtin::block_dim_y, builtin::block_dim_z, builtin::grid_dim_x, builtin::grid_dim_y, builtin::grid_dim_z>;

/// A lambda's variable is an `int`, unless its facts or its loop allow values that no `int` holds.
template <class Variable>
struct variable_type : mp::mp_identity<int> {};
template <integer First, integer Last>
using int_or_wider = mp::mp_identity<
    std::conditional_t<(least(First, Last) >= -int_max - 1 && most(First, Last) <= int_max), int, integer>>;
template <integer Value>
struct variable_type<number<Value>> : int_or_wider<Value, Value> {};
template <auto Name, sharing Sharing, integer First, integer Step, integer Count>
struct variable_type<expr<value_tag<Name, Sharing, First, Step, Count>>>
    : int_or_wider<First, First + (Count - 1) * Step> {};
template <auto Name, integer Begin, integer End, integer Step>
struct variable_type<expr<loop_tag<Name, Begin, End, Step>>>
    : int_or_wider<Begin, Begin + (loop_tag<Name, Begin, End, Step>::count - 1) * Step> {};
template <class Value, class Symbol>
struct variable_type<expr<holding<Value>, Symbol>> : variable_type<Symbol> {};

template <class... Variables>
using variable_types = mp::mp_list<typename variable_type<operand_or<Variables, void>>::type...>;

/// A lambda that takes `Triples` of CUDA's built-in variables and then plain ones of these `Types`. Its inputs are the
/// members of the former, and the latter.
template <class Lambda, int Triples, class Types, class = std::make_integer_sequence<int, Triples>,
          class = std::make_integer_sequence<int, length_of<Types>>>
struct lambda_call;
template <class Lambda, int Triples, class... Types, int... Triple, int... Variable>
struct lambda_call<Lambda, Triples, mp::mp_list<Types...>, std::integer_sequence<int, Triple...>,
                   std::integer_sequence<int, Variable...>> {
  static constexpr int triples = Triples;
  static constexpr int arity = 3 * Triples + sizeof...(Types);
  static constexpr interval values{-infinity, infinity};
  static constexpr integer size = -1;

  template <int Input, class Type, class Pen>
  COALESCE_HOST_DEVICE static constexpr tracing::traced<Type, Pen> input(Pen on) {
    return tracing::traced<Type, Pen>::of(on, on.add({operation::variable, Input}));
  }
  template <int First, class Pen>
  COALESCE_HOST_DEVICE static constexpr built_in<tracing::traced<unsigned, Pen>> triple(Pen on) {
    return {input<First, unsigned>(on), input<First + 1, unsigned>(on), input<First + 2, unsigned>(on)};
  }

  static constexpr bool fits = requires(Lambda lambda, tracing::writer on) {
    lambda(triple<3 * Triple>(on)..., input<Variable, Types>(on)...);
  };

    // The lambda may be for the host or the device alone.
#ifdef __NVCC__
#pragma nv_exec_check_disable
#endif
  template <class Pen>
  COALESCE_HOST_DEVICE static constexpr auto run([[maybe_unused]] Pen on) {
    return Lambda{}(triple<3 * Triple>(on)..., input<3 * Triples + Variable, Types>(on)...);
  }

#ifdef __NVCC__
#pragma nv_exec_check_disable
#endif
  template <class... Integers>
  COALESCE_HOST_DEVICE static constexpr integer call(Integers... inputs) {
    [[maybe_unused]] const integer in[] = {static_cast<integer>(inputs)..., 0};
    if (((in[3 * Triples + Variable] != static_cast<Types>(in[3 * Triples + Variable])) || ...)) return infinity;
    return result_as_integer(
        Lambda{}(built_in<unsigned>{static_cast<unsigned>(in[3 * Triple]), static_cast<unsigned>(in[3 * Triple + 1]),
                                    static_cast<unsigned>(in[3 * Triple + 2])}...,
                 static_cast<Types>(in[3 * Triples + Variable])...));
  }
};

/// The call with the fewest built-in variables that the lambda takes, or `void`.
template <class Lambda, class Types, int Triples = 0>
struct fitting_call : std::conditional_t<lambda_call<Lambda, Triples, Types>::fits,
                                         mp::mp_identity<lambda_call<Lambda, Triples, Types>>,
                                         fitting_call<Lambda, Types, Triples + 1>> {};
template <class Lambda, class Types>
struct fitting_call<Lambda, Types, 5> : mp::mp_identity<void> {};

template <int Index, class First, class... Rest>
COALESCE_HOST_DEVICE constexpr auto nth([[maybe_unused]] First first, [[maybe_unused]] Rest... rest) {
  if constexpr (Index == 0) {
    return first;
  } else {
    return detail::nth<Index - 1>(rest...);
  }
}

/// The expression of one entry of a trace.
template <class Call, int At, class... Inputs>
COALESCE_HOST_DEVICE constexpr auto replay([[maybe_unused]] Inputs... inputs) {
  constexpr tracing::entry it = tracing::tape_of<Call>.entries[At];
  if constexpr (it.op == operation::number) {
    return number<it.value>{};
  } else if constexpr (it.op == operation::variable) {
    return detail::nth<it.a>(inputs...);
  } else if constexpr (it.op == operation::as_unsigned) {
    return detail::make<it.op>(detail::replay<Call, it.a>(inputs...));
  } else if constexpr (it.op == operation::select) {
    return detail::make<it.op>(detail::replay<Call, it.a>(inputs...), detail::replay<Call, it.b>(inputs...),
                               detail::replay<Call, it.c>(inputs...));
  } else {
    return detail::make<it.op>(detail::replay<Call, it.a>(inputs...), detail::replay<Call, it.b>(inputs...));
  }
}

template <class Call, class... BuiltIns, class... Variables>
COALESCE_HOST_DEVICE constexpr auto expression_of(mp::mp_list<BuiltIns...> /*built_ins*/, Variables... variables) {
  if constexpr (tracing::has_true_trace<Call>()) {
    return detail::replay<Call, tracing::tape_of<Call>.result>(BuiltIns{}..., variables...);
  } else if constexpr (tracing::needs_its_trace<Call>()) {
    return expr<mistaken_tag<why::lambda_with_min_or_max_must_not_use_sizeof_its_arguments>>{};
  } else {
    return detail::make_call<Call>(BuiltIns{}..., variables...);
  }
}

template <class Type>
concept is_integer_result = requires {
  typename tracing::plain<Type>;
};

template <class Lambda, class... Variables>
constexpr auto find_lambda_mistake() {
  using call = typename fitting_call<Lambda, variable_types<Variables...>>::type;
  if constexpr (std::is_void_v<call>) {
    return first_mistake_of<why::lambda_takes_threadIdx_blockIdx_blockDim_gridDim_then_the_variables>{};
  } else if constexpr (!std::is_empty_v<Lambda> || !std::is_default_constructible_v<Lambda>) {
    return first_mistake_of<why::lambda_must_not_capture>{};
  } else {
    using result = decltype(call::run(tracing::writer{}));
    return first_mistake_of<unless<is_integer_result<result>, why::lambda_must_return_an_integer>,
                            operand_mistake<Variables...>>{};
  }
}

/// Defer any mistake to the analysis. A refusing overload cannot be left undefined for a local type such as a closure.
template <class Lambda, class... Variables>
COALESCE_HOST_DEVICE constexpr auto from_lambda([[maybe_unused]] Variables... variables) {
  using mistake = typename decltype(find_lambda_mistake<Lambda, Variables...>())::type;
  if constexpr (is_fine<mistake>) {
    using call = typename fitting_call<Lambda, variable_types<Variables...>>::type;
    return detail::expression_of<call>(mp::mp_take_c<built_in_inputs, 3 * call::triples>{},
                                       detail::as_operand(variables)...);
  } else {
    return expr<mistaken_tag<mistake>>{};
  }
}

/// A template specialization is never a closure. Exclude them, since probing a call of a CuTe layout can be a hard
/// error.
template <class Type>
inline constexpr bool may_be_a_closure = std::is_class_v<Type>;
template <template <class...> class Template, class... Arguments>
inline constexpr bool may_be_a_closure<Template<Arguments...>> = false;

template <class Type>
concept has_a_value = requires {
  Type::value;
};

/// A constant such as CuTe's can be called too.
template <class Type>
concept index_lambda =
    may_be_a_closure<Type> && !has_a_value<Type> && !std::is_void_v<typename fitting_call<Type, mp::mp_list<>>::type>;

template <index_lambda Lambda>
struct operand_of<Lambda, void> {
  using mistake = void;
  using type = decltype(from_lambda<Lambda>());
  COALESCE_HOST_DEVICE static constexpr type from(Lambda /*lambda*/) { return {}; }
};

}  // namespace detail

/// A lambda whose last parameters are these loops and run-time values, as `int` where that holds them:
/// `formula([](auto threadIdx, auto j) { return threadIdx.y + j; }, loop<'j', 0, 32, 8>)`.
template <class Lambda, class... Variables>
COALESCE_HOST_DEVICE constexpr auto formula(Lambda /*lambda*/, Variables... variables) {
  return detail::from_lambda<Lambda>(variables...);
}

}  // namespace coalescing

#endif
