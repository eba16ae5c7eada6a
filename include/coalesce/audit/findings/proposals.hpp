// The changes that might cure an instruction's excess, guessed from its worst request. fixes.hpp tries them.
#pragma once

#include <coalesce/audit/findings/trace.hpp>

namespace coalescing::detail::auditing {

struct proposal {
  enum class kind {
    layout,        // `move` gives each byte offset of the array a new one
    vector,        // one instruction moves all `record` bytes
    swap_x_and_y,  // for the whole kernel
    staging,       // a block's threads take its addresses in ascending order
  };

  kind is;
  std::string sentence;
  std::function<long long(long long)> move = nullptr;
  long long record = 0;
};

/// The distances between neighbouring active lanes, the commonest first.
inline std::vector<long long> steps_in(const request& asked) {
  std::map<long long, int> counts;
  int previous = -1;
  for_each_lane(static_cast<lane_set>(asked.active), [&](int lane) {
    if (previous >= 0 && asked.address[lane] != asked.address[previous])
      ++counts[std::llabs(asked.address[lane] - asked.address[previous])];
    previous = lane;
  });
  std::vector<long long> steps;
  for (const auto& [step, count] : counts) steps.push_back(step);
  std::stable_sort(steps.begin(), steps.end(), [&](long long a, long long b) { return counts[a] > counts[b]; });
  return steps;
}

inline proposal padding(std::string sentence, long long row, long long gap) {
  return {proposal::kind::layout, std::move(sentence), [=](long long at) { return at + at / row * gap; }};
}

/// `unit` is the array's widest access, which no change may split, and `span` its size in bytes.
inline std::vector<proposal> shared_proposals(const audited_instruction& it, long long unit, long long span) {
  std::vector<long long> rows;
  for (const long long step : steps_in(it.worst))
    if (step % unit == 0 && step >= 32 && rows.size() < 2) rows.push_back(step);
  for (const long long row : {128, 64, 256, 512, 1024, 2048, 32})
    if (std::count(rows.begin(), rows.end(), row) == 0) rows.push_back(row);

  const auto text = [](long long number) { return std::to_string(number); };
  const std::string elements = "in elements of " + counted(unit, "byte") + ", i moves to ";
  std::vector<proposal> all;
  for (const long long row : rows) {
    for (long long gap = std::max(unit, 4LL); gap <= 64 && gap < row && row < span;
         gap += gap < 16 ? std::max(unit, 4LL) : 16) {
      all.push_back(padding("Pad each row of " + counted(row, "byte") + " by " + text(gap) + ": " + elements +
                                "i + i / " + text(row / unit) + (gap == unit ? "" : " * " + text(gap / unit)) + ".",
                            row, gap));
    }
  }
  // Bits of the row's number flip bits of the place in the row, so the array keeps its size.
  for (long long chunk = std::max(unit, 4LL); chunk <= 32; chunk *= 2) {
    for (long long chunks = 2; chunks * chunk <= 128; chunks *= 2) {
      for (int shift = __builtin_ctzll(chunks); chunk << shift < span; ++shift) {
        const long long mask = (chunks - 1) * chunk;
        all.push_back(
            {proposal::kind::layout,
             "Swizzle the array: " + elements + "i ^ ((i >> " + text(shift) + ") & " + text(mask / unit) + ").",
             [=](long long at) { return at ^ (at >> shift & mask); }});
      }
    }
  }
  return all;
}

/// In the order of least change. `pitches` are rows' lengths in bytes that the launch suggests.
inline std::vector<proposal> global_proposals(const audited_instruction& it, long long unit, long long span,
                                              const std::set<long long>& pitches, dimensions block) {
  constexpr long long sector = 32, longest_record = 128;
  const std::string buffer = it.buffer.empty() ? "the buffer" : it.buffer;
  const std::vector<long long> steps = steps_in(it.worst);
  const long long stride = steps.empty() ? 0 : steps.front();
  std::vector<proposal> all;
  if ((stride == 8 || stride == 16) && it.width < stride && (it.op == op::load || it.op == op::store))
    all.push_back({proposal::kind::vector,
                   "Move each thread's " + counted(stride, "byte") + " as one vector, or give the struct alignas(" +
                       std::to_string(stride) + ").",
                   nullptr, stride});
  if (block.y > 1)
    all.push_back({proposal::kind::swap_x_and_y,
                   "Swap x and y, in the thread index and in the block's shape: a warp runs along x."});
  for (long long shift = unit; shift < sector; shift += unit)
    all.push_back({proposal::kind::layout,
                   "Start " + buffer + " at " + counted(shift, "byte") + " past a multiple of 32.",
                   [=](long long at) { return at + shift; }});
  for (const long long pitch : pitches) {
    if (pitch % sector == 0 || pitch % unit != 0 || pitch < sector || pitch >= span) continue;
    const long long gap = sector - pitch % sector;
    all.push_back(padding("Round the pitch of " + buffer + " up from " + std::to_string(pitch) + " to " +
                              counted(pitch + gap, "byte") + ".",
                          pitch, gap));
  }

  const proposal staging{
      proposal::kind::staging,
      "Pass the block's data through shared memory, so that neighbouring threads take neighbouring addresses."};
  if (stride > longest_record && !is_atomic(it.op) && !is_copy(it.op)) all.push_back(staging);
  if (stride > unit && stride % unit == 0) {
    const long long column = (span / stride + sector) / sector * sector * unit;
    all.push_back({proposal::kind::layout,
                   stride > longest_record
                       ? "Store " + buffer + ", whose rows have " + counted(stride, "byte") + ", transposed."
                       : "Give each field of the " + std::to_string(stride) + "-byte records of " + buffer +
                             " an array of its own (SoA).",
                   [=](long long at) { return at % stride / unit * column + at / stride * unit + at % unit; }});
  }
  if (stride <= longest_record && !is_atomic(it.op) && !is_copy(it.op)) all.push_back(staging);
  return all;
}

}  // namespace coalescing::detail::auditing
