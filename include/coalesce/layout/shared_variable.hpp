// The buffer type of a `__shared__` variable, and which such buffers may alias.
#pragma once

#include <coalesce/layout/buffer.hpp>
#include <coalesce/support/compiler.hpp>

namespace coalescing {
namespace why {
struct COALESCE_SHARED_takes_the_array_and_not_a_pointer;
}

namespace detail {

/// The buffer may alias any variable of its type.
inline constexpr integer any_variable = 0;
/// All `extern __shared__` arrays start at one address, whatever their names and types.
inline constexpr integer dynamic_variable = -1;

/// A buffer's fact: which variable it is.
template <integer Identity>
struct in_variable : note_base {};

/// nvcc does not accept a `__shared__` address as a template argument, so a variable is identified by a hash of its
/// name. A collision only makes two variables alias. Anything but a plain name, such as a union's `both.first`, is
/// `any_variable`.
COALESCE_HOST_DEVICE constexpr integer identity_of_name(const char* name) {
  integer hash = 0;
  for (; *name != '\0'; ++name) {
    const int lower = *name | ' ';
    if ((lower < 'a' || lower > 'z') && (*name < '0' || *name > '9') && *name != '_') return any_variable;
    hash = (hash * 131 + *name) % 1000000007;
  }
  return hash;
}

/// The call is a constant expression only for a constant address, so not for a member of `*this` or a structured
/// binding.
COALESCE_HOST_DEVICE constexpr bool is_an_address(const volatile void* address) { return address != nullptr; }

template <class Declared, std::size_t Alignment, integer Identity, class Object = std::remove_reference_t<Declared>>
struct variable_buffer {
  static constexpr integer identity = std::is_array_v<Object> && std::extent_v<Object> == 0 ? dynamic_variable
                                      : std::is_reference_v<Declared>                       ? any_variable
                                                                                            : Identity;
  using plain = shared<Declared, aligned_to<Alignment>>;
  using bounded = mp::mp_if_c<std::is_array_v<Object> || std::is_reference_v<Declared>, plain,
                              mp::mp_push_back<plain, extent_of<number<1>>>>;
  using type = mp::mp_if_c<
      std::is_pointer_v<Object>,
      shared<Declared, extent_of<expr<mistaken_tag<why::COALESCE_SHARED_takes_the_array_and_not_a_pointer>>>>,
      mp::mp_if_c<identity == any_variable, bounded, mp::mp_push_back<bounded, in_variable<identity>>>>;
};
template <class Declared, std::size_t Alignment, integer Identity>
using buffer_of_variable = typename variable_buffer<Declared, Alignment, Identity>::type;

template <class Argument>
inline constexpr integer identity_in = any_variable;
template <integer Identity>
inline constexpr integer identity_in<in_variable<Identity>> = Identity;
template <class Element, class... Arguments>
inline constexpr integer identity_in<shared<Element, Arguments...>> = (any_variable + ... + identity_in<Arguments>);

}  // namespace detail
}  // namespace coalescing

// NVRTC and MSVC cannot tell a variable from a member, so there this is always `any_variable`.
#define COALESCE_DETAIL_IDENTITY(variable)                                         \
  (COALESCE_DETAIL_IS_CONSTANT(::coalescing::detail::is_an_address(&(variable))) * \
   ::coalescing::detail::identity_of_name(#variable))

/// The buffer of a `__shared__` variable, with the `alignas` that `decltype` would drop.
#define COALESCE_SHARED(variable)                                                                      \
  ::coalescing::detail::buffer_of_variable<decltype(variable), COALESCE_DETAIL_ALIGNMENT_OF(variable), \
                                           COALESCE_DETAIL_IDENTITY(variable)>
