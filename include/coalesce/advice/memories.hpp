// All of a sequence's accesses to one memory, and the same sequence with that memory on another buffer.
#pragma once

#include <coalesce/advice/constraints.hpp>
#include <coalesce/analysis/ends.hpp>
#include <coalesce/analysis/verdict.hpp>

namespace coalescing::detail {

template <class Memory>
struct touches {
  template <class End>
  using fn = std::is_same<memory_at<End>, Memory>;
};

template <class Sequence, class Memory>
using ends_at = mp::mp_unique<mp::mp_copy_if_q<ends_in<Sequence>, touches<Memory>>>;

/// False if a step reinterprets the memory as another type, such as `float4` over floats. The layout cannot change
/// then.
template <class First, class... Rest>
constexpr bool see_one_layout(mp::mp_list<First, Rest...> /*ends*/) {
  return (are_laid_out_alike<buffer_of<First>, buffer_of<Rest>> && ...);
}

/// Applies the change from `Old` to `New` to every buffer that aliases one memory. Each keeps its `const` and other
/// facts.
template <class Sequence, class Memory, class Old, class New>
struct memory_change {
  using after = typename New::traits;

  template <class Buffer>
  using laid_out = std::conditional_t<
      are_laid_out_alike<Old, New>, Buffer,
      typename buffer_parts<Buffer>::template with<typename after::arrangement, typename after::element>>;
  template <class Buffer>
  using aligned = std::conditional_t<
      std::is_same_v<typename buffer_parts<Old>::facts, typename buffer_parts<New>::facts>, Buffer,
      typename buffer_parts<Buffer>::template aligned<aligned_to<after::base_alignment, after::base_offset>>>;
  template <class Buffer>
  using changed = mp::mp_assign<New, aligned<laid_out<Buffer>>>;

  /// Another buffer of the kernel may already have the new type. Add a name then, so that the two do not alias.
  using memories = mp::mp_unique<mp::mp_transform<memory_at, ends_in<Sequence>>>;
  template <class Buffer>
  using kept_apart =
      std::conditional_t<mp::mp_contains<mp::mp_remove<memories, Memory>, typename memory_of<Buffer>::type>::value,
                         mp::mp_push_back<Buffer, named<mp::mp_find<memories, Memory>::value>>, Buffer>;

  template <class Place>
  using moved_to =
      typename moved_place<kept_apart<changed<typename plain_buffer<typename Place::traits>::type>>, Place>::type;
  template <class Place>
  using moved = mp::mp_eval_if_c<!std::is_same_v<typename memory_of<typename buffer_at<Place>::type>::type, Memory>,
                                 Place, moved_to, Place>;

  template <class Access, class Site = typename Access::site>
  using of = typename Access::template at<
      site<Site::operation, moved<typename Site::place>, Site::matrices,
           mp::mp_eval_if_c<!has_two_ends<Access>, void, moved, typename Site::other_end>, typename Site::predicate>>;
};

template <class Sequence, class End, class New>
using with_buffer = std::conditional_t<
    std::is_same_v<buffer_of<End>, New>, Sequence,
    typename Sequence::template changed<memory_change<Sequence, memory_at<End>, buffer_of<End>, New>>>;

}  // namespace coalescing::detail
