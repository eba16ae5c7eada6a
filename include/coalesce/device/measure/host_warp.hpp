// A warp on the host, which checks each lane and adds up what its requests should cost.
#pragma once

#include <coalesce/device/measure/agreement.hpp>
#include <coalesce/device/measure/checked_value.hpp>
#include <coalesce/support/mp11.hpp>
#include <functional>

namespace coalescing::detail {

/// The most turns, over all warps, that a measured launch may take.
inline constexpr integer max_measured_turns = integer{1} << 26;

struct rehearsal {
  integer requests = 0;
  expectation expected;
  coalescing::basis basis = coalescing::basis::measured;
  integer reach = 0;  // bytes from offset 0, at the access's own end
  integer other_reach = 0;
  unsigned long long fingerprint = 0;

  void add(const rehearsal& more) {
    requests += more.requests;
    expected = {expected.transactions + more.expected.transactions, expected.excess + more.expected.excess,
                expected.may_be_less || more.expected.may_be_less, expected.may_be_more || more.expected.may_be_more};
    if (more.basis > basis) basis = more.basis;
    reach = most(reach, more.reach);
    other_reach = most(other_reach, more.other_reach);
    fingerprint += more.fingerprint;
  }
};

/// Called with each request, and the number of the part that makes it.
using request_watcher = std::function<void(int, const request&)>;

[[noreturn]] inline void refuse_length() {
  throw measure_error(
      measure_error::reason::bad_argument,
      "the launch makes more than " + std::to_string(max_measured_turns) + " requests; measure a smaller one");
}

template <class Symbol>
std::string name_of_symbol() {
  return quoted(static_cast<integer>(symbol_traits<Symbol>::name));
}

template <class Symbol>
integer within_facts(integer value) {
  constexpr progression facts = run_time_value<Symbol>::facts;
  if (allows(facts, value)) return value;
  throw measure_error(measure_error::reason::bad_argument,
                      name_of_symbol<Symbol>() + " is " + std::to_string(value) + ", which its facts do not allow");
}

template <class Launch>
struct host_warp {
  using launch = Launch;
  static constexpr int unrolling = 1;
  const launch_inputs& inputs;
  const request_watcher& watcher;
  rehearsal found{};
  lane_state lanes[32] = {};

  template <class Expression>
  integer value(Expression expression, const lane_state& own) const {
    const lane_symbols<host_warp> symbols{*this, own};
    return checked_evaluation<lane_symbols<host_warp>>{symbols}(expression);
  }

  bool any(bool holds) const { return holds; }

  void require_step(integer step, const lane_state& own) const {
    if (step == 0) refuse_lane("a range has a step of zero", own);
  }

  template <class Symbol, class Element, class Index>
  integer element(array_binding<Symbol, Element, Index> array, integer index, const lane_state& own) const {
    if (index < 0 || index >= array.size)
      refuse_lane("element " + std::to_string(index) + " is read of the " + std::to_string(array.size) + " given for " +
                      name_of_symbol<Symbol>(),
                  own);
    return within_facts<Symbol>(result_as_integer(array.elements[index]));
  }

  template <class Part>
  void visit() {
    using how = typename Part::how;
    if ((turns += how::pieces) > max_measured_turns) refuse_length();
    asked.active = 0;
    for (int lane = 0; lane < 32; ++lane) {
      const lane_state& own = lanes[lane];
      if ((how::rule.lanes >> lane & 1) == 0 || own.stopped != 0 || value(typename Launch::access::guard{}, own) == 0)
        continue;
      const lane_offsets at = offsets_of<Part>(*this, own);
      require_place<how>(typename Part::own{}, at.own, own);
      found.reach = most(found.reach, at.own + how::pieces * how::width);
      if constexpr (has_two_ends<typename Launch::access>) {
        require_place<how>(typename Part::other{}, at.other, own);
        found.other_reach = most(found.other_reach, at.other + how::pieces * how::width);
      }
      found.fingerprint += fingerprint(at, own.thread);
      asked.set(lane, at.own, at.other);
    }
    if (asked.active == 0) return;
    if (is_matrix(how::operation) && (asked.active != how::rule.lanes || (lanes[31].stopped & no_such_thread) != 0))
      refuse_lane("a matrix instruction needs the whole warp", lanes[0]);
    add_pieces(static_cast<int>(mp::mp_find<typename Launch::parts, Part>::value), how::rule, how::pieces);
  }

  integer turns = 0;
  request asked{Launch::traits::space, Launch::operation, 0, Launch::access::site::matrices};

 private:
  void add_pieces(int part, const rule& under, integer pieces) {
    asked.width = under.width;
    for (integer piece = 0; piece < pieces; ++piece) {
      for (int lane = 0; lane < 32 && piece != 0; ++lane) {
        asked.address[lane] += under.width;
        asked.source[lane] += under.width;
      }
      const cost it = cost_under(under, asked, false);
      found.add({1, {it.transactions, it.excess(), !it.exact, depends_on_base(asked)}, it.basis});
      if (watcher) watcher(part, asked);
    }
  }

  template <class How, class Buffer, class... Coordinates, class Steps>
  void require_place(place_expressions<place<Buffer, mp::mp_list<Coordinates...>, Steps>> end, integer offset,
                     const lane_state& own) const {
    using traits = typename Buffer::traits;
    using bytes = number<sizeof(typename decltype(end)::path::type)>;
    const integer length = How::within_element ? 1 : most(1, How::width / value_of<bytes>);
    require_bounds<Coordinates...>(typename traits::extents{}, traits::fastest, length, own);
    require_members(typename decltype(end)::path::indices{}, own);
    if (offset < 0) refuse_lane("the byte offset " + std::to_string(offset) + " is before the buffer", own);
    if (offset % How::width != 0)
      refuse_lane("the byte offset " + std::to_string(offset) + " is not a multiple of the width, " +
                      std::to_string(How::width),
                  own);
  }

  template <class... Indices, class... Extents>
  void require_bounds(mp::mp_list<Extents...> /*extents*/, [[maybe_unused]] int fastest,
                      [[maybe_unused]] integer length, [[maybe_unused]] const lane_state& own) const {
    [[maybe_unused]] int dimension = 0;
    (require_index(value(Indices{}, own), dimension++ == fastest ? length : 1, value(Extents{}, own), own), ...);
  }

  template <class... Members>
  void require_members(mp::mp_list<Members...> /*members*/, const lane_state& own) const {
    require_bounds<typename Members::index...>(mp::mp_list<typename Members::extent...>{}, -1, 1, own);
  }

  static void require_index(integer index, integer length, integer extent, const lane_state& own) {
    if (index < 0) refuse_lane("the index " + std::to_string(index) + " is negative", own);
    if (extent != unbounded && index + length > extent)
      refuse_lane("the index " + std::to_string(index + length - 1) + " is past the extent " + std::to_string(extent),
                  own);
  }
};

}  // namespace coalescing::detail
