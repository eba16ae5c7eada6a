// Real requests of an instruction, as coordinates, so that any candidate layout can be tried on them.
//
// Samples are only a filter: a layout that fails on one is rejected, and one that passes on all is then analysed.
#pragma once

#include <coalesce/advice/candidates.hpp>
#include <coalesce/engine/witness/random_probes.hpp>
#include <coalesce/engine/witness/witness.hpp>
#include <coalesce/support/compiler.hpp>

namespace coalescing::detail {

/// Up to this many requests of an instruction are all taken; of more, `spread_samples` are.
inline constexpr int max_samples = 256;
inline constexpr int spread_samples = 48;
inline constexpr int samples_per_batch = 16;  // as many as one constant evaluation can surely take

/// A job, with nodes for the parts of its address. Element `e` lies at `e * unit + e / block * jump + within`.
struct sampled_job : job {
  int rank;
  int coordinates[max_reordered_rank];
  int within;
  integer unit, block, jump;
  bool has_vectors;
  detail::rule far_rule;  // of a copy's other end
};

/// Equivalence of requests. Translated requests cost the same under every stride. Requests that differ only in
/// warp-uniform bits cost the same under every swizzle and power-of-two skew.
struct likeness {
  static constexpr int none = 0, moved = 1, same_bits = 2;
};

struct sample {
  lane_mask active;
  integer at[max_reordered_rank][max_lanes];
  integer within[max_lanes];
  integer source[max_lanes];
  integer varying[max_reordered_rank];
  unsigned long long signature[3];  // by likeness; 0 is like no other
};

/// The values of each variable that are sampled, and how many requests of the launch a sample stands for.
struct sampling {
  integer counts[max_variables];
  bool complete;
  int size;
  integer weight;  // in 4096ths
};

/// Gives every variable its first value.
constexpr void move_to_start(interpreter& concrete, const job& task) {
  concrete.code = &task;
  for (int i = 0; i < task.variable_count; ++i) concrete.set(i, task.variables[i].values.first);
}

/// Sets the variables that reproduce a witness of this job, or of the same access under another layout.
constexpr void move_to_witness(interpreter& concrete, const job& task, const witness& seen) {
  const auto set = [&](int at, lane_values values) {
    const int index = task.variable_of(at);
    if (index < 0) return;
    const progression& allowed = task.variables[index].values;
    const integer distance = values.first - allowed.first;
    if (distance % allowed.step == 0 && contains({0, allowed.count - 1}, distance / allowed.step))
      concrete.set(index, values);
  };
  move_to_start(concrete, task);
  integer warps = seen.warp;
  for (int axis = 0; axis < 3; ++axis) {
    const node& digit = task.nodes[task.warp_digits[axis]];
    const integer count = digit.op == operation::number ? 1 : task.variables[digit.value].values.count;
    set(task.warp_digits[axis], {warps % count, 0, 0, 1});
    warps /= count;
    set(task.existing(along(builtin::bx, axis)), {along(seen.block, axis), 0, 0, 1});
    set(task.existing(along(builtin::grid_dim_x, axis)), {along(seen.grid_size, axis), 0, 0, 1});
  }
  for (int i = 0; i < task.named_count; ++i) {
    const named_node& named = task.named[i];
    for (int j = 0; j < seen.value_count; ++j)
      if (seen.values[j].name == named.name)
        set(named.turn, named.turn == named.value ? seen.values[j].values : lane_values{seen.values[j].turn, 0, 0, 1});
  }
  set(task.piece, {seen.piece, 0, 0, 1});
  set(task.base_address, {seen.base_offset, 0, 0, 1});
  concrete.restart();
}

constexpr sampling plan_samples(const job& task) {
  sampling plan{{}, true, 0, 4096};
  const variable_set used = task.nodes[task.address].variables | task.nodes[task.guard].variables |
                            task.nodes[task.other_end < 0 ? task.address : task.other_end].variables;
  interpreter concrete{};
  move_to_start(concrete, task);
  integer combinations = 1;
  for (int i = 0; i < task.variable_count; ++i) {
    const variable& it = task.variables[i];
    integer count = it.values.count;
    if (it.role == role::counted && count >= infinity / 2) {  // the turns of a `range`: see when it ends
      for (count = 1; count < 4096; count *= 2) {
        concrete.set(i, count);
        concrete.restart();
        if (concrete.test(task.guard, task.rule.lanes) == 0) break;
      }
      concrete.set(i, 0);
    }
    const bool is_any_block = task.grid_is == grid_kind::any && (count == largest_grid.x || count == largest_grid.y);
    if (it.role == role::counted && !is_any_block) plan.weight = times(plan.weight, count);
    plan.counts[i] = (used >> i & 1) != 0 ? count : 1;
    combinations = times(combinations, it.role == role::data && plan.counts[i] > 1 ? infinity : plan.counts[i]);
  }
  plan.complete = combinations <= max_samples;
  plan.size = plan.complete ? static_cast<int>(combinations) : spread_samples;
  plan.weight = most(1, least(plan.weight, integer{1} << 44) / plan.size);
  return plan;
}

constexpr void sign_sample(const sampled_job& task, sample& it) {
  const int first = COALESCE_DETAIL_CTZ(it.active);
  const integer period = task.rule.shift_period;
  const integer phase = task.rule.width < period ? period - 1 : 0;
  unsigned long long moved = it.active;
  unsigned long long bits = 0;
  integer varying = 0;
  for (int part = 0; part <= task.rank; ++part) {
    const integer* const values = part < task.rank ? it.at[part] : it.within;
    const integer origin = values[first];
    varying = 0;
    for (lane_mask rest = task.nodes[part < task.rank ? task.coordinates[part] : task.within].varies ? it.active : 0;
         rest != 0; rest &= rest - 1) {
      const integer value = values[COALESCE_DETAIL_CTZ(rest)];
      varying |= value ^ origin;
      moved = (moved ^ moved >> 29) * 0x9e3779b97f4a7c15 + static_cast<unsigned long long>(value - origin);
    }
    // Past this, a candidate's arithmetic might overflow.
    if ((origin | varying) >> (task.rank == 1 ? 36 : 24) != 0 && part < task.rank) it.active = 0;
    if (it.active == 0) return;
    if (part < task.rank) it.varying[part] = varying;
    moved =
        moved * 257 + static_cast<unsigned long long>((origin & phase) * (part < task.rank ? task.unit : 1) & phase);
    bits = bits * 0xbf58476d1ce4e5b9 + static_cast<unsigned long long>(origin & varying);
  }
  if (task.other_end >= 0 || task.block != 1) return;
  it.signature[likeness::moved] = moved;
  if (varying == 0 && (phase == 0 || (period == 4 && it.within[first] % 4 == 0 && is_power_of_two(task.unit))))
    it.signature[likeness::same_bits] = moved * 0x94d049bb133111eb + bits;
}

/// The request at the interpreter's variables; it has no lanes if there is none.
constexpr void take_sample(const sampled_job& task, interpreter& concrete, sample& out) {
  concrete.restart();
  out.active = concrete.test(task.guard, task.rule.lanes);
  if (out.active == 0) return;
  for (int i = 0; i < task.rank; ++i) concrete.values(task.coordinates[i], out.active, out.at[i]);
  concrete.values(task.within, out.active, out.within);
  if (task.other_end >= 0) concrete.values(task.other_end, out.active, out.source);
  if (concrete.fault == fault::none) return sign_sample(task, out);
  out.active = 0;
}

struct sample_batch {
  sample samples[samples_per_batch];
};

constexpr sample_batch take_samples(const sampled_job& task, const sampling& plan, int batch) {
  sample_batch out{};
  interpreter concrete{};
  concrete.code = &task;
  for (int k = 0, number = batch * samples_per_batch; k < samples_per_batch && number < plan.size; ++k, ++number) {
    integer digits = number;
    for (int i = 0; i < task.variable_count; ++i) {
      const variable& it = task.variables[i];
      integer step = digits % plan.counts[i];
      digits /= plan.counts[i];
      if (!plan.complete) {  // small values most often pass a guard; large ones are best as its bound
        integer random = scramble(0x9e3779b97f4a7c15 * static_cast<unsigned>(32 * number + i + 1));
        const int reach = it.role == role::unknown ? 20 : 4 + static_cast<int>(random % 8);
        step = (random >> 8) % least(plan.counts[i], integer{1} << reach);
      }
      if (it.role == role::data) {
        concrete.set(i, data_pattern(it, static_cast<int>((number + step) % data_patterns), task.warp_size));
      } else {
        concrete.set(i, it.values.first + step * it.values.step);
      }
    }
    take_sample(task, concrete, out.samples[k]);
  }
  return out;
}

constexpr sample sample_at(const sampled_job& task, const witness& seen) {
  sample out{};
  if (!seen.found) return out;
  interpreter concrete{};
  move_to_witness(concrete, task, seen);
  take_sample(task, concrete, out);
  return out;
}

/// The samples of one instruction, with one representative of each equivalence class for each `likeness`.
struct sample_set {
  static constexpr int capacity = max_samples + 8;
  struct entry {
    const sample* it;
    integer weight;
  };
  const sampled_job* task;
  int sizes[3];
  entry entries[3][capacity];
  short by_signature[3][512];  // open addressing; an entry plus one
  integer varying[max_reordered_rank];

  constexpr void add(const sample& it, integer weight) {
    if (it.active == 0) return;
    for (int i = 0; i < task->rank; ++i) varying[i] |= it.varying[i];
    for (int kind = 0; kind < 3; ++kind) {
      const unsigned long long signature = it.signature[kind];
      unsigned long long slot = signature * 0x9e3779b97f4a7c15 >> 55;
      short* const table = by_signature[kind];
      while (table[slot] != 0 && entries[kind][table[slot] - 1].it->signature[kind] != signature)
        slot = (slot + 1) % 512;
      if (table[slot] != 0) {
        entries[kind][table[slot] - 1].weight += weight;
        continue;
      }
      entries[kind][sizes[kind]++] = {&it, weight};
      if (signature != 0) table[slot] = static_cast<short>(sizes[kind]);
    }
  }

  constexpr void add(const sample_batch& batch, integer weight) {
    for (const sample& it : batch.samples) add(it, weight);
  }
};

}  // namespace coalescing::detail
