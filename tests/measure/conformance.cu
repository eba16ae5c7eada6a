// Holds the rules against the GPU that is here, on seeded requests of every instruction that it has.
#include <chrono>
#include <coalesce/device/measure/agreement.hpp>
#include <coalesce/device/measure/replay.cuh>
#include <cstdio>
#include <fstream>
#include <map>

#include "hardware/random_requests.hpp"
#include "hardware/request_table.hpp"

namespace {

namespace co = coalescing;
using co::op;
using co::space;
using co::detail::gpu_facts;
using co::detail::reading;
using testing::table_row;

constexpr const char* usage = R"(conformance [--each N] [--seed N] [--table FILE] [--clocks] [--wrong-rule]
  --each N      requests of each instruction, 1 to 100000 (200)
  --seed N      the same seed gives the same requests (1)
  --table FILE  write what was measured; as tests/hardware/tables/sm_XX-NAME.tsv it becomes a test
  --clocks      do without the counters, as where they are forbidden
  --wrong-rule  predict with 16 banks and 64-byte sectors, to see the comparison fail
Exit status: 0 all agree, 1 some disagree, 2 could not run, 77 no GPU.
)";

struct options {
  int each = 200;
  long long seed = 1;
  std::string table;
  bool clocks = false;
  bool wrong_rule = false;
};

options parse(int argc, char** argv) {
  options chosen;
  for (int i = 1; i < argc; ++i) {
    const std::string name = argv[i];
    const auto value = [&]() -> std::string {
      if (++i == argc) throw std::runtime_error(name + " needs a value");
      return argv[i];
    };
    if (name == "--each") {
      chosen.each = testing::to_figure<int>(value());
    } else if (name == "--seed") {
      chosen.seed = testing::to_figure<long long>(value());
    } else if (name == "--table") {
      chosen.table = value();
    } else if (name == "--clocks") {
      chosen.clocks = true;
    } else if (name == "--wrong-rule") {
      chosen.wrong_rule = true;
    } else {
      throw std::runtime_error("unknown option " + name + "; try --help");
    }
  }
  if (chosen.each < 1 || chosen.each > 100000) throw std::runtime_error("--each must be from 1 to 100000");
  return chosen;
}

struct instruction_kind {
  co::request kind;
  std::vector<reading> (*count)(const gpu_facts&, const std::vector<co::request>&) = nullptr;
  std::vector<double> (*time)(const gpu_facts&, const std::vector<co::request>&) = nullptr;
};

template <space Space, op Op, int Width, int Matrices = 0>
instruction_kind kind_of() {
  // Both ends of a copy are the one instruction.
  using instruction = co::detail::ptx_instruction<co::detail::is_copy(Op) ? space::shared : Space, Op, Width, Matrices>;
  instruction_kind found{{Space, Op, Width, Matrices}, co::detail::count_requests<instruction>};
  if constexpr (co::detail::clock_can_see(Space, Op)) found.time = co::detail::time_requests<instruction>;
  return found;
}

template <space Space, op Op, int... Widths>
void add(std::vector<instruction_kind>& kinds) {
  (kinds.push_back(kind_of<Space, Op, Widths>()), ...);
}

template <space Space>
void add_common(std::vector<instruction_kind>& kinds) {
  add<Space, op::load, 1, 2, 4, 8, 16>(kinds);
  add<Space, op::store, 1, 2, 4, 8, 16>(kinds);
  add<Space, op::atomic, 4, 8, 16>(kinds);
  add<Space, op::reduction, 4, 8>(kinds);
  add<Space, op::increment, 4>(kinds);
  add<Space, op::float_atomic, 2, 4, 8>(kinds);
  add<Space, op::float_reduction, 2, 4, 8>(kinds);
  add<Space, op::copy_async, 4, 8, 16>(kinds);
  add<Space, op::copy_async_past_l1, 16>(kinds);
}

template <op Op>
void add_matrices(std::vector<instruction_kind>& kinds) {
  constexpr space shared = space::shared;
  kinds.insert(kinds.end(), {kind_of<shared, Op, 16, 1>(), kind_of<shared, Op, 16, 2>(), kind_of<shared, Op, 16, 4>()});
}

std::vector<instruction_kind> instructions_of(const co::architecture& rules) {
  std::vector<instruction_kind> kinds;
  add_common<space::shared>(kinds);
  add_matrices<op::load_matrix>(kinds);
  add_matrices<op::store_matrix>(kinds);
  add_common<space::global>(kinds);
  add<space::global, op::load, 32>(kinds);
  add<space::global, op::store, 32>(kinds);
  add<space::global, op::increment, 8>(kinds);
  add<space::global, op::float_atomic, 16>(kinds);
  add<space::global, op::float_reduction, 16>(kinds);
  add<space::constant, op::load, 1, 2, 4, 8>(kinds);
  const auto lacking = [&](const instruction_kind& one) {
    return !co::detail::rule_for(rules, one.kind.space, one.kind.op, one.kind.width, one.kind.matrices).exists;
  };
  kinds.erase(std::remove_if(kinds.begin(), kinds.end(), lacking), kinds.end());
  return kinds;
}

class conformance_run {
 public:
  conformance_run(const options& chosen, const gpu_facts& gpu)
      : options_(chosen), gpu_(gpu), rules_(co::detail::nvidia(gpu.version, "")), random_(chosen.seed) {
    if (chosen.wrong_rule) {
      rules_.global.load_bytes = 64;
      for (co::bank_rules& banks : rules_.shared.load) banks.banks = 16;
    }
    if (chosen.table.empty()) return;
    if (std::ifstream(chosen.table)) throw std::runtime_error(chosen.table + " exists already");
    table_.open(chosen.table);
    write(testing::table_header);
  }

  /// True if something was measured and nothing disagrees.
  bool run() {
    const auto start = std::chrono::steady_clock::now();
    const std::vector<instruction_kind> kinds = instructions_of(rules_);
    std::printf("%s, sm_%d, seed %lld\n%38s %6s %12s %9s %12s\n", gpu_.name.c_str(), gpu_.version, options_.seed, "",
                "exact", "within bound", "disagree", "inconclusive");
    for (std::size_t i = 0; i < kinds.size(); ++i) {
      tally outcomes;
      for (const table_row& row : measure(kinds[i])) judge(row, outcomes);
      std::printf("%2zu/%zu %-29s %2d", i + 1, kinds.size(), testing::instruction_name(kinds[i].kind).c_str(),
                  kinds[i].kind.width);
      print(outcomes);
    }
    std::printf("%-38s", options_.clocks ? "all, by clocks" : "all, by counters");
    print(total_);
    if (!options_.clocks)
      std::printf(
          "clocks alone recover %d of %d full-warp shared loads and stores, and misread %d of all that they time\n",
          recovered_, full_warps_, misread_);
    std::printf("%.0f s\n", std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    return total_[co::agreement::disagrees] == 0 && total_[co::agreement::exact] > 0;
  }

 private:
  using tally = std::map<co::agreement, int>;

  std::vector<table_row> measure(const instruction_kind& instruction) {
    std::vector<co::request> requests;
    std::vector<table_row> rows;
    for (int i = 0; i < options_.each; ++i) {
      requests.push_back(random_.next(instruction.kind));
      rows.push_back({requests.back(), random_.family(), {}});
    }
    std::vector<reading> counted;
    try {
      if (!options_.clocks) counted = instruction.count(gpu_, requests);
    } catch (const co::measure_error& error) {
      if (error.why() != co::measure_error::reason::no_counters || !total_.empty()) throw;
      std::printf("%s; using clocks\n", error.what());
      options_.clocks = true;
    }
    const std::vector<double> times = instruction.time ? instruction.time(gpu_, requests) : std::vector<double>{};
    for (std::size_t i = 0; i < rows.size(); ++i) {
      if (instruction.time) rows[i].cycles = times[i];
      rows[i].measured = options_.clocks ? co::detail::read_clock(requests[i], rows[i].cycles) : counted[i];
    }
    return rows;
  }

  void judge(const table_row& row, tally& outcomes) {
    const co::detail::expectation expected = co::detail::expectation_of(rules_, row.request);
    const co::agreement outcome = co::detail::compare(expected, row.measured);
    ++total_[outcome];
    if (++outcomes[outcome] <= 3 && outcome == co::agreement::disagrees)
      std::printf("predicted %lld with excess %lld: %s\n", expected.transactions, expected.excess,
                  to_line(row).c_str());
    if (outcome != co::agreement::inconclusive && table_.is_open()) write(to_line(row));

    const long long timed = co::detail::read_clock(row.request, row.cycles).transactions;
    const bool full_warp = co::detail::clock_can_see(row.request) &&
                           row.request.active == co::detail::first_lanes(32) && !co::detail::is_matrix(row.request.op);
    full_warps_ += full_warp ? 1 : 0;
    recovered_ += full_warp && timed == row.measured.transactions ? 1 : 0;
    misread_ += timed != co::detail::not_counted && timed != row.measured.transactions ? 1 : 0;
  }

  void write(const std::string& line) {
    if (!(table_ << line << std::endl)) throw std::runtime_error("cannot write " + options_.table);
  }

  static void print(tally outcomes) {
    std::printf(" %6d %12d %9d %12d\n", outcomes[co::agreement::exact], outcomes[co::agreement::within_bound],
                outcomes[co::agreement::disagrees], outcomes[co::agreement::inconclusive]);
    std::fflush(stdout);
  }

  options options_;
  gpu_facts gpu_;
  co::architecture rules_;
  testing::random_requests random_;
  std::ofstream table_;
  tally total_;
  int full_warps_ = 0;
  int recovered_ = 0;
  int misread_ = 0;
};

}  // namespace

int main(int argc, char** argv) {
  if (argc > 1 && std::string(argv[1]) == "--help") return std::fputs(usage, stdout) < 0 ? 2 : 0;
  try {
    const options chosen = parse(argc, argv);
    return conformance_run(chosen, co::detail::current_gpu()).run() ? 0 : 1;
  } catch (const co::measure_error& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return error.why() == co::measure_error::reason::no_gpu ? 77 : 2;
  } catch (const std::runtime_error& error) {
    std::fprintf(stderr, "conformance: %s\n", error.what());
    return 2;
  }
}
