// Builds the explanation of an access. It re-evaluates the request that the analysis reported, to get every lane's
// address.
#pragma once

#include <coalesce/analysis/questions.hpp>
#include <coalesce/diagnostics/layout_words.hpp>
#include <coalesce/diagnostics/message.hpp>
#include <coalesce/diagnostics/refusal.hpp>
#include <coalesce/explain/access_to_source.hpp>
#include <coalesce/explain/buffer_views.hpp>
#include <coalesce/support/compiler.hpp>
#include <coalesce/support/mp11.hpp>

#include <memory>
#include <string_view>

namespace coalescing::detail {

template <class Access>
using costed_jobs = mp::mp_copy_if<all_jobs<Access>, has_costs>;

/// Fills in the scene's request and each lane's coordinates. Returns false if the witness belongs to another job.
inline bool replay(const job& task, const std::vector<int>& coordinates, scene& shown,
                   std::vector<std::vector<integer>>& lanes) {
  const witness& seen = shown.seen;
  if (!seen.found || std::string_view(task.target) != seen.target || task.rule.width != seen.width ||
      task.block.x != seen.block_size.x || task.block.y != seen.block_size.y || task.block.z != seen.block_size.z)
    return false;
  const auto run = std::make_unique<interpreter>();
  run->code = &task;
  move_to_witness(*run, task, seen);
  request asked{};
  asked.active = run->test(task.guard, task.rule.lanes);
  if (asked.active != seen.active) return false;
  run->values(task.address, asked.active, asked.address);
  if (asked.address[seen.lane] != seen.address) return false;
  if (task.other_end >= 0) {
    // A witness does not record the base of the copy's other end, so search for one that reproduces its cost.
    run->values(task.other_end, asked.active, asked.source);
    for (int shift = 0;
         shift < task.rule.source_period && cost_under(task.rule, asked).transactions != seen.transactions;
         shift += seen.width)
      for (long long& source : asked.source) source += seen.width;
  }
  if (cost_under(task.rule, asked).transactions != seen.transactions) return false;
  lanes.assign(max_lanes, {});
  for (lane_mask rest = asked.active; rest != 0; rest &= rest - 1)
    for (const int at : coordinates)
      lanes[static_cast<std::size_t>(COALESCE_DETAIL_CTZ(rest))].push_back(run->value(at, COALESCE_DETAIL_CTZ(rest)));
  shown.rule = task.rule;
  shown.asked = asked;
  return true;
}

template <class Job, class... Coordinates>
bool replay_job(scene& shown, std::vector<std::vector<integer>>& lanes, mp::mp_list<Coordinates...> /*coordinates*/) {
  const auto task = std::make_unique<job>(compiled<Job>);
  return replay(*task, {lower<typename Job::symbols, Coordinates>(*task)...}, shown, lanes);
}

template <class Access, class... Symbols>
std::string place_of_witness(const witness& seen, mp::mp_list<Symbols...> /*symbols*/) {
  const std::string block =
      "block (" + join({std::to_string(seen.block.x), std::to_string(seen.block.y), std::to_string(seen.block.z)}) +
      ")";
  return join(
      {Access::grid::kind == grid_kind::unstated ? "" : block, "warp " + std::to_string(seen.warp),
       (is_hidden<Symbols> ? ""
                           : value_name<symbol_traits<Symbols>::name>().data() +
                                 (" = " + std::to_string(seen.value_of(symbol_traits<Symbols>::name, seen.lane))))...,
       seen.base_offset == 0 ? "" : "base at byte " + std::to_string(seen.base_offset)});
}

template <class Access, class... Jobs>
scene scene_of(mp::mp_list<Jobs...> /*jobs*/) {
  using place = typename Access::site::place;
  using traits = typename place::traits;
  const findings& found = findings_of<Access>;
  scene shown{};
  shown.buffer = spell<buffer_of<Access>>();
  shown.code = spell_access<Access>("Buffer");
  shown.layout = spell<as_written<typename traits::arrangement>>();
  shown.figures = report_for<Access>;
  shown.seen = found.misaligned.found    ? found.misaligned
               : found.most_excess.found ? found.most_excess
                                         : found.costliest;
  shown.rule = compiled<mp::mp_first<mp::mp_list<Jobs...>>>.rule;
  std::vector<std::vector<integer>> lanes;
  shown.seen.found = (replay_job<Jobs>(shown, lanes, typename place::coordinates{}) || ...);
  shown.map = map_lanes(traits::space, shown.rule, shown.asked);
  if (!shown.seen.found) return shown;
  shown.where = place_of_witness<Access>(shown.seen, named_symbols<Access>{});
  if constexpr (traits::space == space::shared) {
    using leaf = typename mp::mp_first<typename parts_of<place, Access::stated_width>::type>::steps;
    if (!found.outside.found) shown.tile = window_on<traits, leaf>(shown, lanes, typename traits::extents{});
  }
  if constexpr (is_record<typename traits::element> && !traits::layout::in_bytes)
    shown.record = view_of_record<place>(shown.seen, leaf_paths<typename traits::element>{});
  return shown;
}

/// For a kernel that indexes a plain array: how the offset in elements changes.
template <class Layout>
std::string in_plain_cuda(Layout* /*layout*/) {
  return "";
}
template <class Layout, int Bits, int Base, int Shift>
std::string in_plain_cuda(swizzled<Layout, Bits, Base, Shift>* /*layout*/) {
  fixed_string rule;
  return say_swizzle(rule, Bits, Base, Shift).data() +
         (Layout::size == unbounded ? "; allocate a multiple of " + std::to_string(1 << (Bits + Base)) + " elements"
                                    : "");
}
template <class Layout, long long Every, long long Gap>
std::string in_plain_cuda(skewed<Layout, Every, Gap>* /*layout*/) {
  fixed_string rule;
  return say_skew(rule, Every, Gap).data();
}
template <long long Length, long long Lanes, class Layout>
std::string in_plain_cuda(flat_aosoa<Length, Lanes, Layout>* /*layout*/) {
  const std::string lanes = std::to_string(Lanes);
  return "element r * " + std::to_string(Length) + " + m moves to r / " + lanes + " * " +
         std::to_string(Length * Lanes) + " + m * " + lanes + " + r % " + lanes;
}
template <long long... Extents, long long Padding>
std::string in_plain_cuda(padded<row_major<Extents...>, Padding>* /*layout*/) {
  std::size_t left = sizeof...(Extents);
  return "declare the array as " + join({"[" + std::to_string(Extents + (--left == 0 ? Padding : 0)) + "]" ...}, "");
}

template <class Access, class Tag, class Fixed>
std::string code_of(rewrite<Tag, Fixed> /*fix*/, const scene& before, const scene& after) {
  using element = typename Access::site::place::traits::element;
  using traits = typename Fixed::site::place::traits;
  if constexpr (kind_of<Tag> == fix_kind::alignment) {
    return "struct alignas(" + std::to_string(alignof(typename traits::element)) + ") " + spell<element>() +
           " { /* as before */ };";
  } else {
    const std::string plain =
        before.layout == after.layout ? "" : in_plain_cuda(static_cast<typename traits::arrangement::layout*>(nullptr));
    return join({before.buffer == after.buffer ? "" : "using Buffer = " + after.buffer + ";",
                 plain.empty() ? "" : "// Without the library: " + plain + ".",
                 before.code == after.code ? "" : "constexpr auto access = " + after.code + ";"},
                "\n");
  }
}

/// All figures, with no excess allowed, so that the sentence matches the picture.
struct asks_explanation : about_every_job {
  static constexpr question value{true, true, true, {infinity, 0}, {}};
};

/// `Among` is nothing, or says which step of which sequence the access is.
template <class Access, class... Among>
using failure_in = typename decltype(describe_failure<verdict_on<Access, asks_explanation>, Among...>())::type;

template <class Access, class... Among>
inline constexpr bool has_a_fix = fix_in<failure_in<Access, Among...>> != fix_kind::none;

/// For a copy, explains one end.
template <class Access, class... Among>
end_explanation explain_end(std::string_view name) {
  using site = typename Access::site;
  using why = failure_in<Access, Among...>;
  end_explanation out{std::string(name),
                      site::place::traits::space,
                      mp::mp_first<costed_jobs<Access>>::how::operation,
                      site::matrices,
                      scene_of<Access>(costed_jobs<Access>{}),
                      cause_sentence<why>().data(),
                      {},
                      false};
  if constexpr (has_a_fix<Access, Among...>) {
    using fix = fix_for<Access, Among...>;
    using fixed = typename fix::access;
    const scene after = scene_of<fixed>(costed_jobs<fixed>{});
    out.fix = {fix_sentence<why>().data(), code_of<Access>(fix{}, out.now, after), after,
               out.memory == space::global && moves_elements(kind_of<typename fix::tag>)};
  }
  return out;
}

}  // namespace coalescing::detail
