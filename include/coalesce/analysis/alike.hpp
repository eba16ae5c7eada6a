// Finds the jobs that are sure to have the same findings, so that one of them stands for all: those of GPUs with equal
// rules, and those of equivalent leaves of a record.
#pragma once

#include <coalesce/analysis/job_kind.hpp>

namespace coalescing::detail {

/// Whether a proof for one instruction also holds for the other, with a basis that is no stronger. A global atomic's
/// bound depends on its basis, so for those the bases must be equal.
template <class How, class Other, space Space>
inline constexpr bool stands_for = is_fine<typename Other::mistake>&& How::target::rules.lanes ==
                                       Other::target::rules.lanes&& How::operation == Other::operation &&
                                   (!is_matrix(How::operation) ||
                                    How::target::rules.shared.reads_every_row_address ==
                                        Other::target::rules.shared.reads_every_row_address) &&
                                   cost_alike(How::rule, Other::rule) &&
                                   (is_atomic(How::operation) && Space == space::global
                                        ? How::rule.basis == Other::rule.basis
                                        : How::rule.basis >= Other::rule.basis);

/// Whether one target stands for another in every part of an access. None stands for a target that has a mistake.
template <class Stated, class Target, class Other, class Parts>
inline constexpr bool covers = false;
template <class Stated, class Target, class Other, class... Parts>
inline constexpr bool covers<Stated, Target, Other, mp::mp_list<Parts...>> =
    ((is_fine<buffer_fit_mistake<typename Parts::traits, Other>> &&
      stands_for<typename Stated::template of<Parts, Target>, typename Stated::template of<Parts, Other>,
                 Parts::traits::space>)&&...);

template <class Stated, class Parts, class Targets, class Kept = mp::mp_list<>>
struct distinct_targets {
  using type = Kept;
};
template <class Stated, class Parts, class Next, class... Rest, class... Kept>
struct distinct_targets<Stated, Parts, mp::mp_list<Next, Rest...>, mp::mp_list<Kept...>>
    : distinct_targets<
          Stated, Parts, mp::mp_list<Rest...>,
          mp::mp_if_c<(covers<Stated, Kept, Next, Parts> || ...), mp::mp_list<Kept...>,
                      mp::mp_append<kept_unless<covers<Stated, Next, Kept, Parts>, Kept>..., mp::mp_list<Next>>>> {};

/// Which bytes a thread touches, and how it computes that, depend on the GPU only through the size of its warps.
template <class First, class Second>
using have_equal_warps = mp::mp_bool<First::rules.lanes == Second::rules.lanes>;

/// Two leaves of a split record cost the same if they have the same type, and their arrays have equal offsets modulo
/// the longest period of any rule. So only a few of 200 floats are analysed. A leaf inside an array is never merged.
template <class Place, class Steps = typename Place::steps, bool = Place::traits::arrangement::splits>
struct likeness_of_leaf {
  using type = Place;
};
template <class Place, auto... Members>
struct likeness_of_leaf<Place, mp::mp_list<field_tag<Members>...>, true> {
  using traits = typename Place::traits;
  static constexpr integer lanes =
      traits::arrangement::intact != 0 ? traits::arrangement::intact : granule<typename traits::element>;
  static constexpr integer longest_period = 256;
  using type =
      mp::mp_list<typename Place::path::type,
                  number<value_of<folded<decltype(Place::path::template offset<lanes>(field_tag<Members>{}...))>> %
                         longest_period>>;
};

/// A part that represents `Copies` equivalent ones.
template <class Part, integer Copies = 1>
struct copies_of {};

template <class... Parts>
struct distinct_parts {
  using likenesses = mp::mp_list<typename likeness_of_leaf<Parts>::type...>;
  template <class Likeness>
  using first_like = copies_of<mp::mp_at<mp::mp_list<Parts...>, mp::mp_find<likenesses, Likeness>>,
                               mp::mp_count<likenesses, Likeness>::value>;
  using type = mp::mp_transform<first_like, mp::mp_unique<likenesses>>;
};
template <class Part>
struct distinct_parts<Part> {
  using type = mp::mp_list<copies_of<Part>>;
};

}  // namespace coalescing::detail
