// All the jobs of an access: for each GPU and block shape that it may meet, one for each instruction.
#pragma once

#include <coalesce/analysis/alike.hpp>
#include <coalesce/analysis/job_of.hpp>

namespace coalescing::detail {

template <class Stated, class Parts, class Targets, class Blocks>
struct job_kinds;
template <class Stated, class... Parts, integer... Copies, class... Targets, class... Blocks>
struct job_kinds<Stated, mp::mp_list<copies_of<Parts, Copies>...>, mp::mp_list<Targets...>, block_shapes<Blocks...>> {
  template <class Target, class Block>
  struct under
      : mp::joined<
            with_checks<job_kind<typename Stated::template of<Parts, Target>, Parts, Block, duty::costs, Copies>>...> {
  };
  template <class Target>
  using on = mp::mp_list<typename under<Target, Blocks>::type...>;

  /// One list for each GPU and block shape.
  using alternatives = mp::mp_append<on<Targets>...>;
  using all = mp::mp_apply<mp::mp_append, alternatives>;
};

template <class Stated, class Parts, class Targets, class Blocks>
struct job_plan;
template <class Stated, class... Parts, class Targets, class Blocks>
struct job_plan<Stated, mp::mp_list<Parts...>, Targets, Blocks> {
  using every = job_kinds<Stated, mp::mp_list<copies_of<Parts>...>, Targets, Blocks>;
  using targets = typename distinct_targets<Stated, mp::mp_list<Parts...>, Targets>::type;
  template <class Among>
  using distinct_on = job_kinds<Stated, typename distinct_parts<Parts...>::type, Among, Blocks>;
  using distinct = distinct_on<targets>;
};

/// Its `every` has the kinds of all the access's jobs, and `distinct` one for all that are sure to have equal findings.
template <class Access>
using plan_of =
    job_plan<stated_by<Access>,
             typename parts_of<typename Access::site::place::template at<mp::mp_list<>>, Access::stated_width>::type,
             typename Access::targets, typename Access::blocks>;

template <class Access>
using distinct_kinds = typename plan_of<Access>::distinct::all;

template <class Access, class... Kinds>
mp::mp_list<job_with<Access, Kinds>...> list_jobs(mp::mp_list<Kinds...>);
template <class Access, class Kinds>
using jobs_with = decltype(list_jobs<Access>(Kinds{}));

template <class Access>
using all_jobs = jobs_with<Access, typename plan_of<Access>::every::all>;
template <class Access>
using distinct_jobs = jobs_with<Access, distinct_kinds<Access>>;

/// The symbols of an access's first job. Those of other jobs differ only in the library's own.
template <class Access>
using symbols_of_access = typename job_with<Access, mp::mp_first<distinct_kinds<Access>>>::symbols;

}  // namespace coalescing::detail
