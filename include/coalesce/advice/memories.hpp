// All of a sequence's accesses to one memory, and the same sequence with that memory on another buffer.
#pragma once

#include <coalesce/advice/constraints.hpp>
#include <coalesce/analysis/ends.hpp>

namespace coalescing::detail {

template <class Sequence, class Memory, class Ends = ends_in<Sequence>>
struct memory_in;
template <class Sequence, class Memory, class... Ends>
struct memory_in<Sequence, Memory, mp::mp_list<Ends...>> {
  using ends = mp::mp_unique<options_in<unless<!std::is_same_v<memory_at<Ends>, Memory>, Ends>...>>;
  using own = buffer_of<mp::mp_first<ends>>;

  /// False if a step reinterprets the memory as another type, such as `float4` over floats. The layout cannot change
  /// then.
  template <class End>
  using sees_own_layout = mp::mp_bool<are_laid_out_alike<own, buffer_of<End>>>;
  static constexpr bool has_one_layout = mp::mp_all_of<ends, sees_own_layout>::value;

  using memories = mp::mp_unique<mp::mp_list<memory_at<Ends>...>>;

  /// Applies the change from `Old` to `New` to every buffer that aliases the memory. Each keeps its `const` and other
  /// facts.
  template <class Old, class New>
  struct change {
    template <class Place, class = Memory>
    struct moved {
      using type = Place;
    };
    template <class Buffer, class... Rest>
    struct moved<place<Buffer, Rest...>, typename memory_of<Buffer>::type> {
      using after = typename New::traits;
      using plain = typename plain_buffer<typename Buffer::traits>::type;
      using laid_out = mp::mp_if_c<
          are_laid_out_alike<Old, New>, plain,
          typename buffer_parts<plain>::template with<typename after::arrangement, typename after::element>>;
      using aligned = mp::mp_if_c<std::is_same_v<typename buffer_parts<Old>::facts, typename buffer_parts<New>::facts>,
                                  laid_out, aligned_as<laid_out, after::base_alignment, after::base_offset>>;
      using changed = mp::mp_assign<New, aligned>;

      /// Another buffer of the kernel may already have the new type. Add a name then, so that the two do not alias.
      static constexpr bool is_taken =
          mp::mp_contains<mp::mp_remove<memories, Memory>, typename memory_of<changed>::type>::value;
      using type =
          place<mp::mp_if_c<is_taken, mp::mp_push_back<changed, named<mp::mp_find<memories, Memory>::value>>, changed>,
                Rest...>;
    };

    template <class Access, class Site = typename Access::site>
    using of =
        typename Access::template at<site<Site::operation, typename moved<typename Site::place>::type, Site::matrices,
                                          typename moved<typename Site::other_end>::type, typename Site::predicate>>;
  };
};

/// The sequence with another layout, base or memory for the buffer of `End`, in every step; `void` if it cannot change.
template <class Sequence, class End, class New>
constexpr auto with_buffer() {
  using memory = memory_in<Sequence, memory_at<End>>;
  if constexpr (std::is_same_v<buffer_of<End>, New>) {
    return Sequence{};
  } else if constexpr (memory::has_one_layout || are_laid_out_alike<buffer_of<End>, New>) {
    return typename Sequence::template changed<typename memory::template change<buffer_of<End>, New>>{};
  }
}

}  // namespace coalescing::detail
