// The instructions of the asynchronous proxy: bulk and tensor copies, wgmma and tcgen05.
//
// Their operands are runs of uniform registers, of which the listing names only the first.
#pragma once

#include <coalesce/audit/code/opaque_opcodes.hpp>
#include <coalesce/audit/code/sync_opcodes.hpp>

namespace coalescing::detail::auditing {

/// The first register of `[UR8]`, `gdesc[UR4].tnspB` or the like.
inline int first_register(const operand& it) {
  operand inside;
  expect(has(it.text, "[") && read_address(it.text, inside) && inside.terms.size() == 1 && inside.offset == 0);
  return inside.terms[0].variable;
}

inline value register_of(decoder& in, int first, int index) {
  return first == variables::zero ? 0 : in.read(first + index);
}

inline memory_access engine_access(agent by, memory_kind memory, op operation) {
  memory_access it;
  it.agent = by;
  it.memory = memory;
  it.operation = operation;
  it.width = 16;
  it.is_counted = memory == memory_kind::global;
  return it;
}

/// A copy has four accesses in a row: its source, its destination, its mbarrier and its tensor map.
inline void add_bulk_copy(decoder& in, bulk_kind kind, std::vector<value> inputs, bool is_tensor = false) {
  const bool loads = kind == bulk_kind::load || kind == bulk_kind::paired_load;
  const bool is_from_thread = kind == bulk_kind::registers || kind == bulk_kind::zeros;
  const agent by = is_from_thread ? agent::mbarrier : agent::copy_engine;  // those need no proxy fence
  const memory_access source = engine_access(by, loads ? memory_kind::global : memory_kind::shared, op::load);
  memory_access destination =
      engine_access(by, kind == bulk_kind::store ? memory_kind::global : memory_kind::shared, op::store);
  if (has(in.current().opcode, "RED")) destination.scope = atomic_scope::device;
  memory_access map = engine_access(agent::copy_engine, memory_kind::global, op::load);
  map.is_counted = false;
  map.needs_values = is_tensor;

  const int first = in.declare(source);
  for (const memory_access& it : {destination, mbarrier_access(false), map}) in.declare(it);
  in.add(action::bulk_copy, std::move(inputs), static_cast<word>(kind)).target = first;
  in.ignore_the_rest();
}

/// UBLKCP.S.G [to, barrier], [from], size. The size counts 16 bytes, and has the mask of a multicast above it.
inline void translate_bulk_copy(decoder& in) {
  const std::vector<std::string>& modifiers = in.current().modifiers;
  expect(modifiers.size() >= 2 && !in.current().has("BYTEMASK") && in.operands_left() >= 3);
  const int to = first_register(in.next()), from = first_register(in.next());
  const value size = in.integer(), bytes = (size & 0xffff) << 4, blocks = in.take("MULTICAST") ? size >> 16 : 0;
  if (modifiers[0] == "G")
    return add_bulk_copy(in, bulk_kind::store, {in.read(from), 0, 0, in.read(to), in.read(to + 1), bytes});
  const bool is_load = modifiers[1] == "G";
  add_bulk_copy(in, is_load ? bulk_kind::load : bulk_kind::between_blocks,
                {in.read(to), in.read(to + 1), blocks, in.read(from), is_load ? in.read(from + 1) : 0, bytes});
}

/// UTMALDG.2D [shared, barrier, x, y], [map] [, mask << 16], and UTMASTG.2D [shared, x, y], [map]. A copy that is not
/// of a plain box, such as im2col, is given no coordinates, and is then treated like one whose map is not known.
inline void translate_tensor_copy(decoder& in) {
  const bool is_load = in.current().opcode == "UTMALDG";
  const std::string rank = in.take_any("1D 2D 3D 4D 5D");
  expect(!rank.empty());
  const int first = first_register(in.next()), map = first_register(in.next());
  const value blocks = in.take("MULTICAST") ? in.integer() >> 16 : 0;
  std::vector<value> inputs = {
      in.read(first), is_load ? in.read(first + 1) : 0, blocks, in.read(map), in.read(map + 1), 0};
  const bool is_box = in.take_any("IM2COL W W128 GATHER4 SCATTER4").empty();
  for (int axis = 0; is_box && axis < rank[0] - '0'; ++axis)
    inputs.push_back(in.read(first + (is_load ? 2 : 1) + axis));
  add_bulk_copy(in,
                !is_load          ? bulk_kind::store
                : in.take("2CTA") ? bulk_kind::paired_load
                                  : bulk_kind::load,
                inputs, true);
}

/// STAS [address, barrier], data is st.async, and REDAS is red.async.
inline void translate_asynchronous_store(decoder& in) {
  const word bytes = in.take("128") ? 16 : in.take("64") ? 8 : 4;
  const operand& address = in.next(operand::kind::address);
  expect(address.terms.size() == 1);
  const int first = address.terms[0].variable, data = in.next(operand::kind::reg).variable;
  std::vector<value> inputs = {in.read(first) + word(address.offset), in.read(first + 1), 0, 0, 0, bytes};
  for (word i = 0; i < bytes / 4; ++i) inputs.push_back(register_of(in, data, static_cast<int>(i)));
  add_bulk_copy(in, bulk_kind::registers, inputs);
}

/// clusterlaunchcontrol.try_cancel always fails here, as it may on a GPU, so each cluster does its own work.
inline void translate_work_request(decoder& in) {
  const value blocks = in.take("BROADCAST") ? (1U << in.around.cluster.count()) - 1 : 0;
  const value answer = shared_address(in), barrier = shared_address(in);
  add_bulk_copy(in, bulk_kind::zeros, {answer, barrier, blocks, 0, 0, 16});
}

/// UMEMSETS.64 [address], URZ, words is st.bulk, which has no barrier.
inline void translate_bulk_fill(decoder& in) {
  expect(in.take("64"));
  const value address = shared_address(in);
  expect(in.integer().is(0));
  add_bulk_copy(in, bulk_kind::zeros, {address, 0, 0, 0, 0, in.integer() * 8});
}

inline void add_matrix_read(decoder& in, matrix_reader reader, int descriptor, value rows, value is_transposed,
                            value element_bytes) {
  const int target = in.declare(engine_access(agent::tensor_core, memory_kind::shared, op::load));
  in.add(action::matrix_read, {in.read(descriptor), in.read(descriptor + 1), rows, is_transposed, element_bytes},
         static_cast<word>(reader))
      .target = target;
}

/// HGMMA.64xNxK d, [a,] gdesc[A's descriptor, B's], c [, p] [, gsb0]. The last of a group names the scoreboard.
inline void translate_warpgroup_product(decoder& in) {
  const sass_instruction& it = in.current();
  const auto descriptors =
      std::find_if(it.operands.begin(), it.operands.end(), [](auto& each) { return starts_with(each.text, "gdesc"); });
  const auto shape =
      std::find_if(it.modifiers.begin(), it.modifiers.end(), [](auto& each) { return starts_with(each, "64x"); });
  expect(descriptors != it.operands.end() && shape != it.modifiers.end());
  const std::vector<std::string_view> sizes = split(*shape, "x");
  expect(sizes.size() == 3);
  const auto columns = word(to_integer(sizes[1]).value_or(0)), depth = word(to_integer(sizes[2]).value_or(0));
  const int first = first_register(*descriptors);
  if (it.has("SP")) {
    in.leave_open(subject::races, doubt::reason::engine);
  } else if (first != variables::zero) {  // an empty group is a product of nothing
    const word element_bytes = std::max(32 / std::max(depth, 1U), 1U);
    if (descriptors == it.operands.begin() + 1)
      add_matrix_read(in, matrix_reader::each_warp_a_quarter, first, 64, word{has(descriptors->text, "tnspA")},
                      element_bytes);
    add_matrix_read(in, matrix_reader::each_warp, first + 2, columns, word{has(descriptors->text, "tnspB")},
                    element_bytes);
  }
  if (starts_with(it.operands.back().text, "gsb")) in.add(action::commit_products);
  forget_results(in, doubt::reason::opcode);
}

/// WARPGROUP.DEPBAR.LE gsb0, n is wgmma.wait_group.
inline void translate_warpgroup(decoder& in) {
  if (in.take("DEPBAR")) {
    in.next();
    in.add(action::await_products, {}, word(to_integer(in.next().text).value_or(0)));
  }
  in.ignore_the_rest();
}

inline void add_tensor_memory_access(decoder& in, agent by, op operation, matrix_reader who, const operand& place,
                                     value columns) {
  operand address;
  expect(starts_with(place.text, "tmem") && read_address(place.text, address));
  memory_access it = engine_access(by, memory_kind::shared, operation);
  it.is_in_tensor_memory = true;
  const int target = in.declare(it);
  in.add(action::tensor_memory_access, {in.sum_of_terms(address, false).low + word(address.offset), columns},
         static_cast<word>(who))
      .target = target;
}

/// LDTM.16dp256bit.x4 d, tmem[address] is tcgen05.ld of 4 times 256 bits in each lane of tensor memory. STTM stores.
inline void translate_tensor_memory_move(decoder& in) {
  const sass_instruction& it = in.current();
  const bool loads = it.opcode == "LDTM";
  expect(it.operands.size() >= 2);
  word columns = it.has("16dp256bit") ? 8 : it.has("16dp128bit") ? 4 : it.has("16dp64bit") ? 2 : 1;
  for (const std::string& modifier : it.modifiers)
    if (starts_with(modifier, "x")) columns *= word(to_integer(modifier.substr(1)).value_or(1));
  add_tensor_memory_access(in, agent::thread, loads ? op::load : op::store, matrix_reader::each_warp_a_quarter,
                           it.operands[loads ? 1 : 0], columns);
  forget_results(in, doubt::reason::opcode);
}

/// UTCHMMA a, b, d, tmem[..], idesc[..], p is tcgen05.mma, whose shape is in its instruction descriptor.
inline void translate_tensor_memory_product(decoder& in) {
  const sass_instruction& it = in.current();
  expect(it.operands.size() >= 5 && starts_with(it.operands[4].text, "idesc"));
  const value shape = in.read(first_register(it.operands[4]));
  const word halves = it.has("2CTA") ? 1 : 0;
  const matrix_reader reader = halves != 0 ? matrix_reader::pair_of_blocks : matrix_reader::block;
  const value is_tf32 = equal(field(shape, 7, 3, false), 2);
  const value element_bytes = it.opcode == "UTCHMMA" ? select(is_tf32, value(4), value(2)) : value(1);
  if (starts_with(it.operands[0].text, "gdesc"))
    add_matrix_read(in, reader, first_register(it.operands[0]), field(shape, 24, 5, false) << (4 - halves),
                    field(shape, 15, 1, false), element_bytes);
  add_matrix_read(in, reader, first_register(it.operands[1]), field(shape, 17, 6, false) << (3 - halves),
                  field(shape, 16, 1, false), element_bytes);
  // Products of 64 rows in a block have other layouts, which are left out.
  const value fills_all_lanes = equal(field(shape, 24, 5, false), 8 << halves);
  add_tensor_memory_access(in, agent::tensor_core, op::store, reader, it.operands[2],
                           field(shape, 17, 6, false) << 3 & fills_all_lanes);
  in.ignore_the_rest();
}

/// UTCBAR [barrier], URZ [, mask] is tcgen05.commit.
inline void translate_product_commit(decoder& in) {
  in.ignore("2CTA");
  const value address = shared_address(in);
  in.next();
  add_mbarrier(in, mbarrier_operation::arrive_after_products, address, 1, 0, in.take("MULTICAST") ? in.integer() : 0);
}

/// UTCATOMSWS.FIND_AND_SET p, first, count takes units of 32 columns, and .AND URZ, mask gives them back.
inline void translate_tensor_memory_allocation(decoder& in) {
  in.ignore("2CTA ALIGN");
  const bool allocates = in.take("FIND_AND_SET");
  expect(allocates || in.take("AND"));
  const int found = in.predicate_destination(), to = in.destination();
  const value first = in.code.temporary();
  in.add(action::tensor_memory, {in.integer()}, word{allocates}).out = {first.variable};
  in.write(found, yes);
  in.write(to, first);
}

/// tcgen05.cp reads shared memory in shapes that are not modelled.
inline void translate_tensor_memory_copy(decoder& in) {
  in.leave_open(subject::races, doubt::reason::engine);
  in.ignore_the_rest();
}

inline constexpr opcode_entry engine_opcodes[] = {
    {"UBLKCP UBLKRED", translate_bulk_copy},
    {"UTMALDG UTMASTG UTMAREDG", translate_tensor_copy},
    {"STAS REDAS", translate_asynchronous_store},
    {"UGETNEXTWORKID", translate_work_request},
    {"UMEMSETS", translate_bulk_fill},
    {"HGMMA IGMMA QGMMA BGMMA", translate_warpgroup_product},
    {"WARPGROUP", translate_warpgroup},
    {"UTCHMMA UTCIMMA UTCQMMA UTCOMMA", translate_tensor_memory_product},
    {"LDTM STTM", translate_tensor_memory_move},
    {"UTCBAR", translate_product_commit},
    {"UTCATOMSWS", translate_tensor_memory_allocation},
    {"UTCCP", translate_tensor_memory_copy},
};

}  // namespace coalescing::detail::auditing
