// What a run has seen so far. Its size follows the code, not the grid, and the order of the blocks does not change it.
#pragma once

#include <coalesce/audit/run/faults.hpp>

#include <algorithm>
#include <limits>
#include <map>
#include <memory>
#include <set>
#include <tuple>

namespace coalescing::detail::auditing {

/// A site is an access and one kind of memory, since a generic access or a copy has several.
inline constexpr int memory_kinds = 4;
inline int site_of(int access_index, memory_kind memory) {
  return access_index * memory_kinds + static_cast<int>(memory);
}

/// The figures that add up over requests.
struct sums {
  long long requests = 0, transactions = 0, excess = 0;
  long long in_counter = 0;  // what the profiler's counter gets, which for a few instructions is not the transactions

  void add(const sums& more) {
    requests += more.requests;
    transactions += more.transactions;
    excess += more.excess;
    in_counter += more.in_counter;
  }
};

/// One request's figures, or the worst of each over many.
struct extremes {
  int excess = 0, transactions = 0, degree = 0;
  float efficiency = 1;
  unsigned causes = 0;  // a bit for each
  coalescing::basis basis = coalescing::basis::measured;

  void add(const extremes& more) {
    excess = std::max(excess, more.excess);
    transactions = std::max(transactions, more.transactions);
    degree = std::max(degree, more.degree);
    efficiency = std::min(efficiency, more.efficiency);
    causes |= more.causes;
    basis = std::max(basis, more.basis);
  }
};

inline bool comes_first(doubt a, doubt b) {
  return !b || (a && std::tie(a.instruction, a.why) < std::tie(b.instruction, b.why));
}

struct tally {
  sums total;
  extremes most;
  certainty of_transactions = certainty::exact, of_requests = certainty::exact;
  doubt reason;
  long long lowest = std::numeric_limits<long long>::max(), highest = std::numeric_limits<long long>::min();

  // The request with known addresses that has the most excess, from the first block that has one so bad.
  int worst_excess = -1;
  long long worst_block = 0;
  std::shared_ptr<const audited_request> worst;

  bool is_beaten_by(int excess, long long block) const {
    return excess > worst_excess || (excess == worst_excess && block < worst_block);
  }

  void weaken(certainty to, bool also_requests, doubt why) {
    if (to > of_transactions || (to == of_transactions && comes_first(why, reason))) reason = why;
    of_transactions = std::max(of_transactions, to);
    if (also_requests) of_requests = std::max(of_requests, to);
  }

  void add(const tally& more) {
    total.add(more.total);
    most.add(more.most);
    weaken(more.of_transactions, false, more.reason);
    of_requests = std::max(of_requests, more.of_requests);
    lowest = std::min(lowest, more.lowest);
    highest = std::max(highest, more.highest);
    if (!is_beaten_by(more.worst_excess, more.worst_block)) return;
    worst_excess = more.worst_excess;
    worst_block = more.worst_block;
    worst = more.worst;
  }
};

struct tallies {
  std::vector<tally> sites;
  /// For each pair of instructions and each kind, the one in the first block.
  std::map<std::tuple<int, int, fault_kind, circumstance, memory_kind>, run_fault> faults;
  std::map<std::tuple<subject, doubt::reason>, std::pair<int, doubt>>
      questions;  // the first instruction that raises it
  long long blocks = 0, instructions = 0;
  long long work = 0;  // in steps, which is roughly time

  // What the checking run has to look at.
  std::map<std::pair<int, std::uint64_t>, std::pair<long long, long long>>
      suspects;  // the first and the last cluster of each case
  std::set<int> contested_buffers;
  bool reads_unwritten = false;

  /// Reads and atomics at unknown addresses, by buffer (-1 for any) and `touch_kind`: an instruction, and why.
  std::map<std::pair<int, int>, std::pair<int, doubt>> scattered;
  bool writes_unknown_places = false;

  explicit tallies(std::size_t accesses) : sites(accesses * memory_kinds) {}

  void add(const run_fault& it) {
    const auto [place, is_new] =
        faults.try_emplace({it.side.instruction, it.other.instruction, it.kind, it.circumstance, it.memory}, it);
    const auto distance = [](const run_fault& each) {  // a race between warps needs the stronger cure
      return std::pair(
          each.side.block == each.other.block && each.side.thread / warp_size == each.other.thread / warp_size,
          each.side.block);
    };
    if (!is_new && distance(it) < distance(place->second)) place->second = it;
  }

  void suspect(std::pair<int, std::uint64_t> key, long long cluster) {
    constexpr std::size_t most_suspects = 1 << 14;
    if (suspects.size() >= most_suspects) key.second = 0;
    auto& [first, last] = suspects.try_emplace(key, cluster, cluster).first->second;
    first = std::min(first, cluster);
    last = std::max(last, cluster);
  }

  void leave_open(subject what, int instruction, doubt why) {
    const auto [place, is_new] = questions.emplace(std::tuple(what, why.why), std::pair(instruction, why));
    auto& [first, its_doubt] = place->second;
    if (instruction < first || (instruction == first && comes_first(why, its_doubt)))
      place->second = {instruction, why};
  }

  void add(const tallies& more) {
    for (std::size_t i = 0; i < sites.size(); ++i) sites[i].add(more.sites[i]);
    for (const auto& [key, it] : more.faults) add(it);
    for (const auto& [key, it] : more.questions) leave_open(std::get<subject>(key), it.first, it.second);
    for (const auto& [key, clusters] : more.suspects)
      for (const long long cluster : {clusters.first, clusters.second}) suspect(key, cluster);
    contested_buffers.insert(more.contested_buffers.begin(), more.contested_buffers.end());
    for (const auto& [key, it] : more.scattered)
      if (const auto [place, is_new] = scattered.emplace(key, it); it.first < place->second.first) place->second = it;
    reads_unwritten = reads_unwritten || more.reads_unwritten;
    writes_unknown_places = writes_unknown_places || more.writes_unknown_places;
    blocks += more.blocks;
    instructions += more.instructions;
    work += more.work;
  }
};

}  // namespace coalescing::detail::auditing
