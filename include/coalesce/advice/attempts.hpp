// The fixes that need a search. Each is a class that stands in for a `rewrite`, so it searches only if it is tried.
#pragma once

#include <coalesce/advice/best_buffer.hpp>
#include <coalesce/advice/facts.hpp>
#include <coalesce/advice/other_buffers.hpp>

namespace coalescing::detail {

template <class Old, class New>
struct layout_change : mp::mp_identity<why::use_layout<New>> {};
template <class Old, long long Padding>
struct layout_change<Old, padded<Old, Padding>> : mp::mp_identity<why::pad_rows_by<Padding>> {};

template <class Buffer>
using layout_as_written = as_written<typename Buffer::traits::arrangement>;

/// An adapter specializes this, to name the fix in its own library's terms.
template <class Old, class New, class = void>
struct buffer_change : layout_change<layout_as_written<Old>, layout_as_written<New>> {};

/// Likewise, if its library's users would sooner swizzle than pad.
template <class Buffer, class = void>
inline constexpr bool prefers_swizzles = false;

template <class Access, class Buffer>
struct layout_rewrite : rewrite<typename buffer_change<buffer_of<Access>, Buffer>::type, rebound<Buffer, Access>> {};

/// The same under a given name.
template <template <class> class Tag, class Access, class Buffer>
struct named_rewrite : rewrite<Tag<layout_as_written<Buffer>>, rebound<Buffer, Access>> {};

/// A layout of `Buffer` that cures all the accesses, or else `Buffer`.
template <family_set Families, class Buffer, class Accesses>
using cure_for = typename buffer_search<Buffer, Accesses, Families, infinity, true>::buffer;

/// `Others` are the buffer's further accesses that the layout must cure.
template <class Access, class Others, family_set Families>
struct layout_search
    : layout_rewrite<Access, cure_for<Families, buffer_of<Access>, mp::mp_push_front<Others, Access>>> {};

/// The same, after dropping the trailing columns that no access uses.
template <class Access, class Others, class All = mp::mp_push_front<Others, Access>>
struct on_shorter_rows : named_rewrite<why::use_layout, Access,
                                       cure_for<family::plain | family::swizzle | family::padding,
                                                decltype(without_unused_columns<buffer_of<Access>>(All{})), All>> {};

/// `float[16][17]` is sixteen columns, padded by hand. That padding may itself cause the conflict, so try removing it.
template <class Access, long long Rows, long long Columns, integer Used = power_of_two_above(Columns) / 2>
only_where<(Columns != Used && Columns - Used <= Used / 8),
           layout_rewrite<Access, laid_out_as<buffer_of<Access>, row_major<Rows, Used>>>>
    without_padding(aos<row_major<Rows, Columns>>);
template <class Access>
void without_padding(...);

/// A copy of a constant table in shared memory, in the layout that suits the access.
template <class Access>
struct shared_copy {
  using table = mp::mp_rename<mp::mp_remove<mp::mp_rename<buffer_of<Access>, mp::mp_list>, fixed_layout>, shared>;
  using buffer = cure_for<family::all & ~family::reorder, table, mp::mp_list<Access>>;
  using tag = why::copy_to_shared<layout_as_written<buffer>>;
  using access = rebound<buffer, Access>;
};

/// The multiples that remove a misalignment, even if some excess remains. The check may have found that excess first.
template <class Access>
struct aligning_facts {
  using facts = mp::mp_if_c<failure_of<Access, no_cost_limit, little_work>() == failure::misaligned,
                            weakest_facts<multiple_for_costs, Access, no_cost_limit>, rewrite<void, Access>>;
  using tag = unless<kind_of<typename facts::tag> != fix_kind::rounding, why::to_align<typename facts::tag>>;
  using access = typename facts::access;
};

/// `Second` is a search that starts from the access of `First`.
template <class First, class Second>
struct both_changes
    : rewrite<unless<std::is_void_v<typename Second::tag>, why::together<typename First::tag, typename Second::tag>>,
              typename Second::access> {};

}  // namespace coalescing::detail
