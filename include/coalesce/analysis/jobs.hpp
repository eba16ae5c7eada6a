// All the jobs of an access: for each GPU and block shape that it may meet, one for each instruction.
#pragma once

#include <coalesce/analysis/distinct_targets.hpp>
#include <coalesce/analysis/job_of.hpp>

namespace coalescing::detail {

/// Under AoSoA, an aligned vector stays within a leaf's array only if every leaf's array is a whole number of vectors.
/// After four chars, the float of record 3 is aligned to 16 bytes, but is the last of its array.
template <class How, class Traits = typename How::traits>
inline constexpr bool needs_a_check_for_tears =
    How::may_tear ||
    (How::length > 1 && Traits::arrangement::intact != 0 &&
     times(Traits::arrangement::intact, widen<typename Traits::element, 1>().leaf_unit) % most(How::width, 1) != 0);

template <bool Needed, class Job>
using job_if = std::conditional_t<Needed, mp::mp_list<Job>, mp::mp_list<>>;

/// The jobs of one part of an access, as an `mp_list`.
template <class Access, class Place, class Target, class Block>
using jobs_of_part =
    mp::mp_append<mp::mp_list<job_of<Access, Place, Target, Block>>,
                  job_if<needs_a_check_for_tears<instruction<Access, Place, Target>>,
                         job_of<Access, Place, Target, Block, duty::tears>>,
                  job_if<Access::site::matrices % 4 != 0, job_of<Access, Place, Target, Block, duty::presence>>>;

template <class Access, class Target, class Block,
          class Parts = typename parts_of<typename Access::site::place, Access::stated_width>::type>
struct jobs_of;
template <class Access, class Target, class Block, class... Places>
struct jobs_of<Access, Target, Block, mp::mp_list<Places...>> {
  using type = mp::mp_append<jobs_of_part<Access, Places, Target, Block>...>;
};

/// A job that represents several identical ones. An unused counter multiplies its totals.
template <class Job, integer Copies>
struct copies_of : Job {
  template <duty Other>
  using with_duty = copies_of<typename Job::template with_duty<Other>, Copies>;
  static constexpr void build(job& out) {
    Job::build(out);
    out.declare({0, 1, Copies}, role::counted);
  }
};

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

template <class Access, class Target, class Block,
          class Parts = typename parts_of<typename Access::site::place, Access::stated_width>::type>
struct distinct_jobs_of;
template <class Access, class Target, class Block, class Place>
struct distinct_jobs_of<Access, Target, Block, mp::mp_list<Place>> : jobs_of<Access, Target, Block> {};
template <class Access, class Target, class Block, class... Places>
struct distinct_jobs_of<Access, Target, Block, mp::mp_list<Places...>> {
  using likenesses = mp::mp_list<typename likeness_of_leaf<Places>::type...>;
  template <class Likeness>
  struct alike {
    template <class Job>
    using copies = copies_of<Job, mp::mp_count<likenesses, Likeness>::value>;
    using first = mp::mp_at<mp::mp_list<Places...>, mp::mp_find<likenesses, Likeness>>;
    using type = mp::mp_transform<copies, jobs_of_part<Access, first, Target, Block>>;
  };
  template <class Likeness>
  using jobs_for = typename alike<Likeness>::type;
  using type = mp::mp_flatten<mp::mp_transform<jobs_for, mp::mp_unique<likenesses>>>;
};

template <template <class...> class Jobs, class Access, class Targets = typename Access::targets,
          class Blocks = typename Access::blocks>
struct alternatives;
template <template <class...> class Jobs, class Access, class... Targets, class... Blocks>
struct alternatives<Jobs, Access, mp::mp_list<Targets...>, block_shapes<Blocks...>> {
  template <class Target>
  using on = mp::mp_list<typename Jobs<Access, Target, Blocks>::type...>;
  using type = mp::mp_append<on<Targets>...>;
  template <class Target>
  using all_on = mp::mp_append<typename Jobs<Access, Target, Blocks>::type...>;
  using all = mp::mp_append<all_on<Targets>...>;
};

/// Which bytes a thread touches, and how it computes that, depend on the GPU only through the size of its warps.
template <class First, class Second>
using have_equal_warps = mp::mp_bool<First::rules.lanes == Second::rules.lanes>;

/// One list of jobs for each GPU and block shape that the access may meet.
template <class Access>
using alternatives_of = typename alternatives<jobs_of, Access>::type;

/// The same, with one job for all that are sure to have the same findings.
template <class Access>
using distinct_alternatives_of =
    typename alternatives<distinct_jobs_of, Access, typename distinct_targets<Access>::type>::type;

template <class Access>
using all_jobs = typename alternatives<jobs_of, Access>::all;

template <class Access>
using distinct_jobs = typename alternatives<distinct_jobs_of, Access, typename distinct_targets<Access>::type>::all;

}  // namespace coalescing::detail
