// The copy engine and the tensor cores: what they read and write, and when that is complete.
#pragma once

#include <coalesce/audit/run/boxes.hpp>
#include <coalesce/audit/run/mbarriers.hpp>

namespace coalescing::detail::auditing {

class engines {
 public:
  engines(cluster_state& cluster, memory_unit& memory, mbarrier_table& barriers)
      : cluster_(cluster), memory_(memory), contents_(memory.contents), barriers_(barriers) {}

  void start() { columns_.assign(cluster_.blocks, 0); }

  void copy(const step& it, const row* const* in, warp& owner, lane_set lanes) {
    if (!begin(it, in, owner, lanes,
               it.in.size() - (kind_of(it) == bulk_kind::registers ? it.in.size() - bulk_input::coordinates : 0)))
      return lose_track_of_copy(it, from_.address_doubt);
    if (from_.lanes == 0) return;
    const bulk_kind kind = kind_of(it);
    const bool is_tensor = cluster_.access_at(it.target + 3).needs_values, is_store = kind == bulk_kind::store;
    const shared_place at = shared_place_of(input(bulk_input::shared), cluster_, owner.rank);
    to_ = from_;
    aim(from_, it.target, owner.rank);
    aim(to_, it.target + 1, at.rank);
    ++owner.turns[it.target + (is_store ? 1 : 0)];

    std::optional<long long> bytes = is_tensor ? find_box(it) : input(bulk_input::bytes);
    if (!is_tensor) pieces_.assign(1, {wide_input(), 0, *bytes});
    if (!bytes) lose_track_of_copy(it, {doubt::reason::tensor_map, it.instruction});
    const int alignment = is_tensor                      ? 128
                          : kind == bulk_kind::registers ? static_cast<int>(*bytes)
                          : kind == bulk_kind::zeros     ? 8
                                                         : 16;
    const bool fits =
        memory_.check_range(is_store ? from_ : to_, owner, lane_, at.address, bytes.value_or(1), alignment) && bytes;
    if (is_store) {
      const run_fault at_exit{fault_kind::race,
                              cluster_.side(it.instruction, from_.index, owner, lane_),
                              {},
                              circumstance::unawaited_at_exit,
                              memory_kind::shared,
                              at.address,
                              {},
                              true};
      if (fits) touch(from_, owner, at.address, *bytes, memory_.groups.add_bulk_read(owner, at_exit));
      touch_global(to_, owner, memory_.groups.add_bulk_write(owner), is_tensor);
      if (fits) store_contents(at.address);
      return;
    }

    if (!fits) memory_.lose(memory_kind::shared, {doubt::reason::contents, it.instruction});

    // A multicast writes the same place in each block, and signals the same barrier in each or in its pair.
    const shared_place barrier = shared_place_of(input(bulk_input::barrier), cluster_, owner.rank);
    const word blocks = input(bulk_input::blocks) & ((1U << cluster_.blocks) - 1);
    int pending = -1;
    for_each_lane(blocks != 0 ? blocks : lane_bit(at.rank), [&](int rank) {
      const int signalled = blocks == 0                      ? barrier.rank
                            : kind == bulk_kind::paired_load ? (rank & ~1) | (barrier.rank & 1)
                                                             : rank;
      const bool has_barrier = kind != bulk_kind::zeros || input(bulk_input::barrier) != 0;
      const completion done =
          has_barrier ? barriers_.deliver(it.target + 2, {signalled, barrier.address}, owner, lane_bit(lane_), bytes)
                      : completion{};
      const int own = has_barrier ? cluster_.add_completion(done) : -1;
      if (pending < 0 || rank == owner.rank) pending = own;
      to_.rank = rank;
      if (!fits) return;
      if (rank != owner.rank) memory_.peers.visit(to_, owner, lane_bit(lane_), at.address, &done);
      load_contents(it, in, at.address, *bytes);
      touch(to_, owner, at.address, *bytes, own);
    });
    if (from_.memory == memory_kind::global) touch_global(from_, owner, pending, is_tensor);
    if (kind != bulk_kind::between_blocks) return;
    const long long source = shared_place_of(input(bulk_input::low), cluster_, owner.rank).address;
    if (memory_.check_range(from_, owner, lane_, source, *bytes, 16)) touch(from_, owner, source, *bytes, pending);
  }

  /// A copy may have run, with any addresses.
  void lose_track_of_copy(const step& it, doubt why) {
    for (const subject open : {subject::traffic, subject::bounds, subject::races})
      cluster_.results.leave_open(open, it.instruction, why);
    pieces_.clear();
    const memory_kind written = cluster_.access_at(it.target + 1).memory;
    if (why.why != doubt::reason::tensor_map && written == memory_kind::shared)
      cluster_.lose_order(it.instruction, why);
    memory_.lose(written, why);
  }

  void read_matrix(const step& it, const row* const* in, warp& owner, lane_set lanes) {
    const bool is_known = begin(it, in, owner, lanes, it.in.size());
    if (from_.lanes == 0) return;
    const auto reader = static_cast<matrix_reader>(it.setting);
    const bool has_quarter = reader == matrix_reader::each_warp_a_quarter;
    const matrix_operand operand{input(matrix_input::low),
                                 input(matrix_input::high),
                                 has_quarter ? owner.number % 4 * 16 : 0,
                                 has_quarter ? 16 : static_cast<int>(input(matrix_input::rows)),
                                 input(matrix_input::is_transposed) != 0,
                                 static_cast<int>(input(matrix_input::element_bytes))};
    if (!is_known || !operand.is_modelled()) {
      for (const subject open : {subject::bounds, subject::races})
        cluster_.results.leave_open(open, it.instruction,
                                    is_known ? doubt{doubt::reason::engine, it.instruction} : from_.address_doubt);
      return;
    }
    auto [place, is_new] = operands_.try_emplace(operand);
    if (is_new) place->second = operand.lines();
    const auto& lines = place->second;
    if (lines.empty()) return;
    aim(from_, it.target, owner.rank);
    const long long reserved = cluster_.context.around.reserved_shared,
                    first = lines.front().first + first_byte(lines.front().second) - reserved;
    long long end = lines.back().first - reserved;
    for (line_mask rest = lines.back().second; rest != 0; rest >>= 16) end += 16;
    if (!memory_.check_range(from_, owner, lane_, first, end - first, 16)) return;
    observe(from_, owner, first, end - first);

    const int pending =
        reader <= matrix_reader::each_warp ? memory_.groups.add_product(owner) : add_product_of_block(owner);
    for (const int rank : {owner.rank, owner.rank ^ 1}) {
      from_.rank = rank;
      if (rank != owner.rank && (reader != matrix_reader::pair_of_blocks || rank >= cluster_.blocks)) break;
      if (!memory_.races.begin(from_, lane_bit(lane_), -1, {}, pending)) break;
      for (const auto& [line, bytes] : lines) memory_.races.add(line - reserved, bytes);
      cluster_.results.work += static_cast<long long>(lines.size());
    }
  }

  /// The high half of an address is a lane, of which a warp can reach only its own 32.
  void touch_tensor_memory(const step& it, const row* const* in, warp& owner, lane_set lanes) {
    if (!begin(it, in, owner, lanes, it.in.size()))
      return cluster_.results.leave_open(subject::races, it.instruction, from_.address_doubt);
    if (from_.lanes == 0) return;
    const auto who = static_cast<matrix_reader>(it.setting);
    const bool is_product = who != matrix_reader::each_warp_a_quarter;
    const long long first = input(1) % tensor_memory_columns,
                    count = std::min<long long>(input(2), tensor_memory_columns - first);
    const int pending = is_product ? add_product_of_block(owner) : -1;
    for (int rank = 0; rank < cluster_.blocks; ++rank) {
      if (rank != owner.rank && (who != matrix_reader::pair_of_blocks || rank != (owner.rank ^ 1))) continue;
      aim(from_, it.target, rank);
      for (int quarter = 0; quarter < 4; ++quarter)
        if ((is_product || quarter == owner.number % 4) && memory_.races.begin(from_, lane_bit(lane_), -1, {}, pending))
          for_each_line(cluster_.context.around.tensor_memory_start() + 1LL * quarter * tensor_memory_columns + first,
                        count, [&](long long line, line_mask cells) { memory_.races.add(line, cells); });
    }
    if (!is_product) cluster_.order.sync_lanes(owner.index, from_.lanes, owner.alive);
  }

  /// Tensor memory has 16 units of 32 columns. Gives the first unit that is taken.
  word allocate_columns(const warp& owner, word units) {
    const word wanted = units >= 16 ? 0xffff : (1U << units) - 1;
    word first = 0;
    while (first + units < 16 && (columns_[owner.rank] & wanted << first) != 0) first += units;
    columns_[owner.rank] |= wanted << first;
    return first;
  }
  void keep_columns(const warp& owner, word mask) { columns_[owner.rank] &= mask; }

 private:
  static bulk_kind kind_of(const step& it) { return static_cast<bulk_kind>(it.setting); }
  word input(int slot) const { return inputs_[slot]->lane[lane_]; }
  long long wide_input() const {
    return static_cast<long long>(std::uint64_t{input(bulk_input::high)} << 32 | input(bulk_input::low));
  }

  /// The instruction is issued once for all its lanes, any of which may be the elected thread in the source. Returns
  /// false if one of its first inputs is unknown.
  bool begin(const step& it, const row* const* in, const warp& owner, lane_set lanes, std::size_t inputs) {
    find_lanes(from_, *in[0], lanes, owner);
    if (from_.lanes == 0) return true;
    inputs_ = in;
    lane_ = first_lane(from_.lanes);
    from_.warp = owner.index;
    ++cluster_.events;
    if (it.does != action::bulk_copy || kind_of(it) != bulk_kind::registers)
      cluster_.order.sync_lanes(owner.index, from_.lanes, owner.alive);
    if (it.does == action::bulk_copy && from_.sure != from_.lanes && kind_of(it) != bulk_kind::store)
      cluster_.lose_order(it.instruction, from_.lanes_doubt);
    for (std::size_t i = 1; i < inputs; ++i) {
      if ((in[i]->known & lane_bit(lane_)) != 0) continue;
      cluster_.check_defined(*in[i], from_.sure & lane_bit(lane_), it.instruction, owner, circumstance::to_address);
      from_.address_doubt = in[i]->origin;
      return false;
    }
    return true;
  }

  int add_product_of_block(const warp& owner) {
    return cluster_.add_completion({never, memory_.groups.tensor_core_slot(owner), cluster_.order.now()});
  }

  void aim(placement& it, int access_index, int rank) const {
    it.index = access_index;
    it.instruction = &cluster_.access_at(access_index);
    it.memory = it.what().memory;
    it.rank = rank;
  }

  /// Reads the tensor map, and fills `pieces_`. Gives the size of the box, if the map is known.
  std::optional<long long> find_box(const step& it) {
    placement reader = from_;
    aim(reader, it.target + 3, 0);
    contents_.start_request(reader.index);
    std::array<word, tensor_map::size / 4> words{};
    for (std::size_t i = 0; i < words.size(); ++i) {
      const word_part part = contents_.load(reader, lane_, wide_input() + 4 * static_cast<long long>(i), yes);
      if (!part.is_known) return {};
      words[i] = part.bits;
    }
    const std::optional<tensor_map> map = tensor_map::from(words.data());
    if (!map || map->interleave != 0 || map->element_bits % 8 != 0 ||
        it.in.size() != std::size_t{bulk_input::coordinates} + map->rank)
      return {};
    std::array<int, tensor_map::most_dimensions> corner{};
    for (int axis = 0; axis < map->rank; ++axis) corner[axis] = static_cast<int>(input(bulk_input::coordinates + axis));
    pieces_.clear();
    swizzle_ = map->swizzle;
    fills_with_zeros_ = map->fills_with_nan == 0;
    return pieces_of_box(*map, corner, pieces_);
  }

  void observe(const placement& it, const warp& owner, long long address, long long bytes) const {
    tally& site = cluster_.results.sites[site_of(it.index, it.memory)];
    site.lowest = std::min(site.lowest, address);
    site.highest = std::max(site.highest, address + bytes - it.what().width);
    const engine_observer* observer = cluster_.context.watching.engines;
    if (observer != nullptr && cluster_.is_observed(owner))
      (*observer)(site_of(it.index, it.memory), owner.number, address, bytes);
  }

  void touch(const placement& it, const warp& owner, long long address, long long bytes, int pending) {
    if (it.memory == memory_kind::global || it.rank == owner.rank) observe(it, owner, address, bytes);
    cluster_.results.work += bytes / line_bytes + 1;
    const int buffer = it.memory == memory_kind::global ? cluster_.context.around.buffer_near(address) : -1;
    if (memory_.races.begin(it, lane_bit(lane_), buffer, {}, pending))
      for_each_line(address, bytes, [&](long long line, line_mask mask) { memory_.races.add(line, mask); });
  }

  /// The traffic is counted as that of requests in which each lane takes 16 bytes.
  void touch_global(const placement& it, const warp& owner, int pending, bool is_tensor) {
    placement request = it;
    int lanes = 0;
    const auto flush = [&] {
      request.lanes = request.known = every_lane >> (warp_size - lanes);
      request.sure = it.sure == it.lanes ? request.lanes : 0;
      request.is_ragged = request.is_uniform = false;
      memory_.counter.count_traffic(request, owner);
      lanes = 0;
    };
    for (const copied_piece& piece : pieces_) {
      if (memory_.check_range(it, owner, lane_, piece.address, piece.bytes, is_tensor ? 1 : 16))
        touch(it, owner, piece.address, piece.bytes, pending);
      for (long long address = piece.address & -16; address < piece.address + piece.bytes; address += 16) {
        request.address[lanes++] = address;
        if (lanes == warp_size) flush();
      }
    }
    if (lanes != 0) flush();
  }

  long long in_shared(long long start, long long offset, bool is_tensor) const {
    const long long reserved = cluster_.context.around.reserved_shared;
    return swizzled(start + offset + reserved, is_tensor ? swizzle_ : 0) - reserved;
  }

  void load_contents(const step& it, const row* const* in, long long start, long long bytes) {
    if (!contents_.cares_about(memory_kind::shared)) return;
    const bulk_kind kind = kind_of(it);
    const bool is_tensor = cluster_.access_at(it.target + 3).needs_values;
    const bool is_computed =
        kind == bulk_kind::zeros || (to_.what().has_data && to_.what().scope == atomic_scope::none);
    const doubt why{to_.what().has_data ? doubt::reason::contents : doubt::reason::not_computed, it.instruction};
    contents_.fill(to_, start, bytes, {0, yes, is_computed && (!is_tensor || fills_with_zeros_), why});
    if (!is_computed || kind == bulk_kind::zeros) return;
    contents_.start_request(from_.index);
    for (const copied_piece& piece : pieces_) {
      const long long source = kind == bulk_kind::between_blocks
                                   ? shared_place_of(input(bulk_input::low), cluster_, from_.rank).address
                                   : piece.address;
      for (long long at = 0; at < piece.bytes; at += 4) {
        word_part value{0, yes, false, why};
        if (kind == bulk_kind::registers) {
          const row& data = *in[bulk_input::coordinates + at / 4];
          value = {data.lane[lane_], yes, (data.known & lane_bit(lane_)) != 0, data.origin};
        } else if (((source | piece.offset | piece.bytes) & 3) == 0) {
          value = contents_.load(from_, lane_, source + at, yes);
        }
        contents_.store(to_, lane_, in_shared(start, piece.offset + at, is_tensor), value);
      }
    }
  }

  void store_contents(long long start) {
    const bool is_tensor = cluster_.access_at(from_.index + 3).needs_values;
    const doubt why{to_.what().has_data ? doubt::reason::contents : doubt::reason::not_computed,
                    to_.what().instruction};
    contents_.start_request(from_.index);
    for (const copied_piece& piece : pieces_) {
      const bool is_tracked = contents_.tracks(memory_kind::global, piece.address);
      const bool is_computed = to_.what().has_data && ((piece.address | piece.offset | piece.bytes) & 3) == 0;
      for (long long at = 0; at < piece.bytes && (is_tracked || is_computed); at += 4) {
        word_part value = is_computed
                              ? contents_.load(from_, lane_, in_shared(start, piece.offset + at, is_tensor), yes)
                              : word_part{0, yes, false, why};
        if (value.is_undefined && (from_.sure & lane_bit(lane_)) != 0 && !cluster_.disorder)
          report_undefined_store(value.origin);
        if (to_.what().scope != atomic_scope::none) value = {0, yes, false, why};
        contents_.store(to_, lane_, piece.address + at, value);
      }
    }
  }

  void report_undefined_store(doubt origin) {
    const int thread = from_.warp % cluster_.warps_per_block * warp_size + lane_;
    const fault_side side{from_.what().instruction, -1, cluster_.block_numbers[from_.rank], thread};
    cluster_.results.add(
        {fault_kind::uninitialized, side, {origin.instruction, -1, side.block, thread}, circumstance::to_store});
  }

  cluster_state& cluster_;
  memory_unit& memory_;
  memory_contents& contents_;
  mbarrier_table& barriers_;
  std::map<matrix_operand, std::vector<std::pair<long long, line_mask>>> operands_;
  std::vector<word> columns_;  // of each block, a bit for each unit that is taken

  // The instruction that is being carried out.
  const row* const* inputs_ = nullptr;
  int lane_ = 0;
  placement from_, to_;
  std::vector<copied_piece> pieces_;
  int swizzle_ = 0;
  bool fills_with_zeros_ = true;
};

}  // namespace coalescing::detail::auditing
