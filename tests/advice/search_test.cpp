// Advice is never worse than an exhaustive search. Most tiles go through the search at run time, where the same
// functions are fast; a few go all the way through `advise`.
#include <doctest/doctest.h>

#include <coalesce/check.hpp>
#include <coalesce/support/mp11.hpp>
#include <deque>
#include <memory>

#include "exhaustive.hpp"

namespace {

namespace co = coalescing;
namespace detail = co::detail;
using exhaustive::price;
using exhaustive::tile;

class dice {
 public:
  constexpr explicit dice(unsigned seed) : state_(seed) {}
  constexpr int below(int count) {
    state_ = state_ * 6364136223846793005 + 1442695040888963407;
    return static_cast<int>((state_ >> 33) % static_cast<unsigned>(count));
  }
  constexpr int one_of(std::initializer_list<int> values) {
    return values.begin()[below(static_cast<int>(values.size()))];
  }

 private:
  unsigned long long state_;
};

constexpr tile generate(unsigned seed) {
  dice roll(seed * 7919 + 1);
  tile it{roll.one_of({1, 2, 2, 4, 4, 4, 8}), roll.one_of({1, 2, 2, 2, 2, 3}), {1, 1, 1}, 1 + roll.below(3), {}};
  for (int d = 0; d < it.rank - 1; ++d)
    it.extents[d] = it.rank == 3 ? roll.one_of({2, 3, 4, 8}) : roll.one_of({8, 16, 20, 32, 64});
  it.extents[it.rank - 1] = roll.one_of({16, 16, 32, 32, 48, 64, 80, 128}) * (it.rank == 1 ? 16 : 1);
  const bool has_vectors = roll.below(2) == 0;
  for (int i = 0; i < it.access_count; ++i) {
    exhaustive::access& made = it.accesses[i];
    made.width = has_vectors ? std::max(it.element, roll.one_of({4, 8, 16, 16})) : it.element;
    made.op = made.width == 16 && roll.below(3) == 0 ? co::op::load_matrix
              : roll.below(2) == 0                   ? co::op::load
                                                     : co::op::store;
    made.threads = roll.one_of({32, 64, 128, 256});
    made.turns = roll.one_of({1, 1, 2, 4});
    made.active = made.op != co::op::load_matrix && roll.below(5) == 0 ? made.threads - 11 : made.threads;
    const int fast = roll.below(it.rank);
    for (int d = 0; d < it.rank; ++d)
      made.indices[d] = {d == fast ? roll.one_of({1, 1, 1, 2}) : roll.one_of({2, 4, 8, 16, 32}),
                         roll.one_of({1, 1, 1, 1, 2, 3, 4, 8}), roll.one_of({0, 1, 2, 4, 8})};
  }
  return it;
}

detail::sampled_job job_for(const tile& it, const exhaustive::access& made) {
  using detail::operation;
  detail::sampled_job out{};
  const detail::rule under = detail::rule_for(co::sm_90.rules, co::space::shared, made.op, made.width, 4);
  begin_job(out, under, "sm_90", 32, {made.threads, 1, 1}, detail::grid_kind::unstated, {1, 1, 1});
  const int thread = out.node_of(detail::builtin::tx);
  const int turn = out.declare({0, 1, made.turns}, detail::role::counted);
  out.address = out.within = out.number(0);
  for (out.rank = 0; out.rank < it.rank; ++out.rank) {
    const int length = out.rank == it.rank - 1 ? made.width / it.element : 1;
    const exhaustive::index& by = made.indices[out.rank];
    const int part = out.binary(operation::divide, thread, out.number(by.divisor));
    const int sum = out.plus(out.scale(part, by.factor), out.scale(turn, by.step));
    out.coordinates[out.rank] =
        out.scale(out.binary(operation::remainder, sum, out.number(it.extents[out.rank] / length)), length);
    out.address = out.plus(out.scale(out.address, it.extents[out.rank]), out.coordinates[out.rank]);
  }
  out.finish(out.binary(operation::less, thread, out.number(made.active)));
  out.unit = it.element;
  out.block = 1;
  out.has_vectors = made.width > it.element;
  return out;
}

struct outcome {
  exhaustive::layout layout;
  price claimed;
  bool complete;
};

outcome search(const tile& it, long long most_bytes, detail::family_set families) {
  std::deque<detail::sampled_job> jobs;
  std::deque<detail::sample_batch> batches;
  std::deque<detail::sample_set> sets;
  std::vector<const detail::sample_set*> pointers;
  for (int i = 0; i < it.access_count; ++i) {
    const detail::sampled_job& job = jobs.emplace_back(job_for(it, it.accesses[i]));
    const detail::sampling plan = plan_samples(job);
    pointers.push_back(&sets.emplace_back());
    sets.back().task = &job;
    for (int batch = 0; batch * detail::samples_per_batch < plan.size; ++batch)
      sets.back().add(batches.emplace_back(take_samples(job, plan, batch)), plan.weight);
  }
  detail::search_task task{};
  task.shape.rank = it.rank;
  std::copy(it.extents.begin(), it.extents.end(), task.shape.extents);
  task.shape.has_size = true;
  task.shape.block = 1;
  task.shape.block_bytes = it.element;
  task.shape.most_bytes = most_bytes;
  task.shape.families = families;
  task.add_sets(pointers.data(), it.access_count);

  detail::layout_search_state state;
  while (!state.done && state.work < detail::max_search_work) state = search_on(task, state, 97);
  REQUIRE(state.found);
  const detail::candidate& best = state.best;
  const detail::spacing spaced = spacing_of(task.shape, best);
  return {{{spaced.dimensions[0], spaced.dimensions[1], spaced.dimensions[2]},
           static_cast<int>(best.every == 0 ? best.gap : 0),
           static_cast<int>(best.every),
           static_cast<int>(best.gap),
           best.bits,
           best.base,
           best.shift},
          {state.best_rating.excess / 4096, state.best_rating.bytes},
          state.done};
}

void check_equal(const price& advised, const price& expected) {
  CHECK(advised.excess == expected.excess);
  CHECK(advised.bytes == expected.bytes);
}

template <unsigned Seed>
struct described {
  static constexpr tile it = generate(Seed);
  static constexpr int rows = it.extents[0];
  static constexpr int columns = it.extents[1];
  using element = detail::mp::mp_at_c<detail::mp::mp_list<char, short, float, double>, __builtin_ctz(it.element)>;
  using buffer = co::shared<element[rows][columns], co::aligned_to<16>>;

  template <int Access, int Dimension>
  static constexpr auto index() {
    constexpr exhaustive::access made = it.accesses[Access];
    constexpr exhaustive::index by = made.indices[Dimension];
    constexpr int length = Dimension == 1 ? made.width / it.element : 1;
    return (co::tx / co::c<by.divisor> * co::c<by.factor> + co::loop<'t', 0, made.turns> * co::c<by.step>) %
           co::c<it.extents[Dimension] / length> * co::c<length>;
  }

  template <int Access>
  static constexpr auto access() {
    constexpr exhaustive::access made = it.accesses[Access];
    using bare = typename detail::describe_access<made.op, made.op == co::op::load_matrix ? 4 : 0, buffer,
                                                  decltype(index<Access, 0>()), decltype(index<Access, 1>())>::type;
    return bare{}.width(co::c<made.width>).when(co::tx < co::c<made.active>).over(co::block<made.threads>);
  }

  template <int... Accesses>
  static bool check_advice(std::integer_sequence<int, Accesses...> /*accesses*/) {
    static_assert(it.rank == 2);
    constexpr auto advice = co::advise(access<Accesses>()...);
    const price before = exhaustive::price_of(it, {{0, 1, 2}, 0, 0, 0, 0, 0, 0});
    CHECK(advice.before.excess() == before.excess);
    check_equal({advice.after.excess(), before.bytes + advice.extra_bytes}, exhaustive::best_price(it, before));
    CHECK(co::size_in_bytes<typename decltype(advice)::buffer> == before.bytes + advice.extra_bytes);
    CHECK(advice.cured == (advice.after.excess() == 0));
    return advice.cured;
  }
  static bool is_cured() { return check_advice(std::make_integer_sequence<int, it.access_count>{}); }
};

}  // namespace

TEST_CASE("no layout of the same families is better than the search's") {
  int cured = 0;
  int wrapped[4] = {};
  for (unsigned seed = 0; seed < 600; ++seed) {
    CAPTURE(seed);
    const tile it = generate(seed);
    const bool padding_only = seed % 10 == 0;
    const long long own_bytes = static_cast<long long>(it.extents[0]) * it.extents[1] * it.extents[2] * it.element;
    const long long most_bytes = seed % 4 == 1 ? own_bytes + own_bytes / 32 : 1 << 30;
    const outcome found =
        search(it, most_bytes, padding_only ? detail::family::plain | detail::family::padding : detail::family::all);
    CHECK(found.complete);
    CHECK(found.claimed.bytes <= most_bytes);
    REQUIRE(is_valid(it, found.layout));
    check_equal(found.claimed, price_of(it, found.layout));
    check_equal(found.claimed, best_price(it, found.claimed, most_bytes, padding_only));
    cured += found.claimed.excess == 0 ? 1 : 0;
    ++wrapped[found.layout.bits != 0 ? 0 : found.layout.every != 0 ? 1 : found.layout.padding != 0 ? 2 : 3];
  }
  // The tiles are worth having only if both passes decide many, and each family wins some.
  CHECK(cured > 150);
  CHECK(cured < 450);
  for (const int wins : wrapped) CHECK(wins > 10);
}

TEST_CASE("advise gives the exhaustive search's excess and size") {
  CHECK(described<12>::is_cured());
  CHECK(described<22>::is_cured());
  CHECK(described<42>::is_cured());
  CHECK_FALSE(described<5>::is_cured());
  CHECK_FALSE(described<13>::is_cured());
  CHECK_FALSE(described<24>::is_cured());
}
