// What a run has seen so far. Its size follows the code, not the grid, and the order of the blocks does not change it.
#pragma once

#include <coalesce/audit/code/program.hpp>

#include <algorithm>
#include <limits>
#include <map>
#include <memory>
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

enum class fault_kind { out_of_bounds, misaligned, race };

struct fault {
  fault_kind kind;
  int access;
  memory_kind memory;
  long long block;
  int thread;
  long long address;
  int other_access = -1, other_thread = -1;  // of a race
  bool is_in_flight = false;                 // one of the two is a copy that nothing has waited for
};

struct tallies {
  std::vector<tally> sites;
  std::map<std::tuple<int, fault_kind, int>, fault> faults;  // for each access and kind, in the first block
  std::map<std::tuple<subject, doubt::reason>, std::pair<int, doubt>>
      questions;  // the first instruction that raises it
  long long blocks = 0, instructions = 0;
  long long work = 0;  // in steps, which is roughly time

  explicit tallies(std::size_t accesses) : sites(accesses * memory_kinds) {}

  void add(const fault& it) {
    const auto [place, is_new] = faults.emplace(std::tuple(it.access, it.kind, it.other_access), it);
    if (!is_new && it.block < place->second.block) place->second = it;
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
    blocks += more.blocks;
    instructions += more.instructions;
    work += more.work;
  }
};

}  // namespace coalescing::detail::auditing
