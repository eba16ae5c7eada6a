// Runs a launch on the host first: to refuse one that would fault, to size its memory, and to predict its cost.
#pragma once

#include <coalesce/device/measure/agreement.hpp>
#include <coalesce/device/measure/fingerprint.hpp>
#include <coalesce/device/measure/refusals.hpp>
#include <coalesce/engine/enumerate.hpp>
#include <coalesce/support/compiler.hpp>
#include <functional>
#include <future>
#include <memory>
#include <thread>

namespace coalescing::detail {

/// What a dry run has seen.
struct dry_totals {
  integer requests = 0;
  expectation expected;
  coalescing::basis basis = coalescing::basis::measured;
  integer reach = 0;  // bytes from offset 0, at the access's own end
  integer other_reach = 0;
  unsigned long long fingerprint = 0;

  void add(const dry_totals& more) {
    requests += more.requests;
    expected.add(more.expected);
    if (more.basis > basis) basis = more.basis;
    reach = most(reach, more.reach);
    other_reach = most(other_reach, more.other_reach);
    fingerprint += more.fingerprint;
  }
};

/// One instruction of a launch, with its values.
struct dry_part {
  std::shared_ptr<const bound_job> task;
  request kind;  // without lanes
};

using request_watcher = std::function<void(const request&)>;

/// The totals of the cursor's current request.
inline dry_totals dry_request(request_cursor& at) {
  const bound_job& task = at.task;
  const request& asked = at.addresses();
  refuse_faulty_lanes(at.found);
  const int first_thread = 32 * static_cast<int>(at.concrete.value(task.existing(builtin::warp), 0));
  if (task.whole_warp && first_thread + 32 > task.block.x * task.block.y * task.block.z)
    refuse_thread("a matrix instruction needs the whole warp", at.block(), first_thread);
  const cost it = cost_under(task.rule, asked, false);
  dry_totals seen{1, {it.transactions, it.excess(), !it.exact, depends_on_base(asked)}, it.basis};
  const bool is_first_piece = at.concrete.value(task.piece, 0) == 0;
  for (lane_mask rest = asked.active; rest != 0; rest &= rest - 1) {
    const int lane = COALESCE_DETAIL_CTZ(rest);
    const lane_offsets offsets{asked.address[lane], asked.source[lane]};
    if (offsets.own < 0)
      refuse_thread("the byte offset " + std::to_string(offsets.own) + " is before the buffer", at.block(),
                    first_thread + lane);
    seen.reach = most(seen.reach, offsets.own + asked.width);
    if (task.other_end != no_node) seen.other_reach = most(seen.other_reach, offsets.other + asked.width);
    if (is_first_piece) seen.fingerprint += fingerprint(offsets, first_thread + lane);
  }
  return seen;
}

inline dry_totals dry_run_share(const dry_part& part, enumeration_scope scope, const request_watcher& watcher) {
  const auto at = std::make_unique<request_cursor>(*part.task);
  at->evaluator.asked = part.kind;
  dry_totals all;
  enumerate(*at, scope, [&] {
    all.add(dry_request(*at));
    if (watcher) watcher(at->evaluator.asked);
  });
  return all;
}

/// A large launch is shared among the host's cores. The error is always that of an instruction's first faulty block.
inline dry_totals dry_run(const std::vector<dry_part>& parts, integer blocks) {
  const integer most_requests = max_measured_requests / static_cast<integer>(parts.size());
  const integer shares = most(1, least(blocks / 64, std::thread::hardware_concurrency()));
  dry_totals all;
  for (const dry_part& part : parts) {
    std::vector<std::future<dry_totals>> others;
    for (integer share = 1; share < shares; ++share)
      others.push_back(
          std::async(dry_run_share, part, enumeration_scope{most_requests, share, shares}, request_watcher{}));
    all.add(dry_run_share(part, {most_requests, 0, shares}, {}));
    for (std::future<dry_totals>& other : others) all.add(other.get());
  }
  return all;
}

}  // namespace coalescing::detail
