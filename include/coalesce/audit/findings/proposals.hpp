// The changes that might cure an instruction's excess, guessed from its worst request. trials.hpp tries them.
#pragma once

#include <coalesce/audit/findings/trace.hpp>
#include <coalesce/diagnostics/message.hpp>

namespace coalescing::detail::auditing {

struct fix_proposal {
  enum class kind {
    layout,         // `move` gives each byte offset of the array a new one
    vector,         // one instruction moves all `record` bytes
    swap_x_and_y,   // for the whole kernel
    staging,        // a block's threads take its addresses in ascending order
    warp_a_record,  // a warp's lanes take its addresses in ascending order, over all turns
  };

  kind is;
  std::string sentence;
  std::function<long long(long long)> move = nullptr;
  long long record = 0;
};

/// A buffer, or an array in shared memory, as its accesses show it. Sizes are in bytes.
struct audited_array {
  std::string name;
  std::vector<int> sites;
  long long start, span;
  bool has_size;                // `span` is its declared size
  long long narrowest, widest;  // of its accesses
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

/// A failed check's sentence for the same fix.
template <class Tag>
std::string sentence_of() {
  return in_words(type_name<Tag>().data(), fix_words).data();
}

/// In the order of least change. `pitches` are rows' lengths in bytes that the launch suggests.
inline std::vector<fix_proposal> global_proposals(const audited_instruction& it, const audited_array& buffer,
                                                  const std::set<long long>& pitches, dimensions block) {
  using kind = fix_proposal::kind;
  constexpr long long sector = 32, longest_record = 128;
  const long long unit = buffer.widest;
  const std::vector<long long> steps = steps_in(it.worst);
  const long long stride = steps.empty() ? 0 : steps.front();
  std::vector<fix_proposal> all;
  if ((stride == 8 || stride == 16) && it.width < stride && (it.op == op::load || it.op == op::store))
    all.push_back({kind::vector,
                   "Move each thread's " + counted(stride, "byte") + " as one vector, or give the struct alignas(" +
                       std::to_string(stride) + ").",
                   nullptr, stride});
  if (block.y > 1) all.push_back({kind::swap_x_and_y, sentence_of<why::swap_x_and_y>()});
  for (long long shift = unit; shift < sector; shift += unit)
    all.push_back({kind::layout, "Start " + buffer.name + " at " + counted(shift, "byte") + " past a multiple of 32.",
                   [=](long long at) { return at + shift; }});
  for (const long long pitch : pitches) {
    if (pitch % sector == 0 || pitch % unit != 0 || pitch < sector || pitch >= buffer.span) continue;
    const long long gap = sector - pitch % sector;
    all.push_back({kind::layout,
                   "Round the pitch of " + buffer.name + " up from " + std::to_string(pitch) + " to " +
                       counted(pitch + gap, "byte") + ".",
                   [=](long long at) { return at + at / pitch * gap; }});
  }

  std::vector<fix_proposal> in_place;
  if (stride > it.width && !is_atomic(it.op) && !is_copy(it.op))
    in_place = {{kind::warp_a_record, "Give each record of " + counted(stride, "byte") + " in " + buffer.name +
                                          " to a warp instead of a thread, with neighbouring lanes on neighbouring "
                                          "elements. A sum over the record then ends in a shuffle."},
                {kind::staging, sentence_of<why::stage_through_shared>()}};
  if (stride > longest_record) all.insert(all.end(), in_place.begin(), in_place.end());
  if (stride > unit && stride % unit == 0) {
    const long long column = (buffer.span / stride + sector) / sector * sector * unit;
    all.push_back({kind::layout,
                   stride > longest_record ? "Store " + buffer.name + ", whose rows have " + counted(stride, "byte") +
                                                 ", transposed, in every kernel that uses it."
                                           : "Give each field of the " + std::to_string(stride) + "-byte records of " +
                                                 buffer.name + " an array of its own (SoA).",
                   [=](long long at) { return at % stride / unit * column + at / stride * unit + at % unit; }});
  }
  if (stride <= longest_record) all.insert(all.end(), in_place.begin(), in_place.end());
  return all;
}

}  // namespace coalescing::detail::auditing
