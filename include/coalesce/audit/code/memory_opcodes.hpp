// Loads, stores, atomics and copies.
#pragma once

#include <coalesce/audit/code/sync_opcodes.hpp>

namespace coalescing::detail::auditing {

/// Hints for the caches, and scopes. They change no request.
inline constexpr const char* cache_modifiers =
    "E EF EL EN EU LU NA STRONG WEAK MMIO GPU SYS SM CTA PRIVATE LTC64B LTC128B LTC256B ENL2 EFL2 ELL2 NAL2";

/// LDG, LDS and LDL end in their memory's letter. LD has none, and its address decides.
inline memory_access access_for(decoder& in, op operation) {
  const char letter = in.current().opcode.back();
  memory_access it;
  it.operation = operation;
  it.memory = letter == 'S' ? memory_kind::shared : letter == 'L' ? memory_kind::local : memory_kind::global;
  it.is_generic = is_one_of(in.current().opcode, in.around.architecture >= 90 ? "LD ST ATOM RED" : "LD ST ATOM");
  it.may_use_reserved = in.comes_from("cooperative_groups");
  // In shared memory, the loads and stores of cuda::atomic are plain instructions.
  const bool is_library_atomic = in.comes_from("/__atomic/") || in.comes_from("/atomic_cuda");
  if (is_atomic(operation) || in.current().has("STRONG") || is_library_atomic)
    it.scope = in.current().has("SM") || in.current().has("CTA") ? atomic_scope::block : atomic_scope::device;
  it.is_volatile =
      !is_atomic(operation) && in.current().has("SYS") && !is_library_atomic && !in.current().lines->empty();
  in.ignore(cache_modifiers);
  return it;
}

inline void take_width(decoder& in, memory_access& it) {
  const std::string size = in.take_any("U8 S8 U16 S16 32 64 128 256");
  it.is_signed = starts_with(size, "S");
  if (!size.empty()) it.width = static_cast<int>(*to_integer(size.substr(size[0] > '9' ? 1 : 0))) / 8;
}

/// The inputs of an access up to its data.
inline std::vector<value> read_place(decoder& in, memory_access& it) {
  const operand& address = in.next(operand::kind::address);
  const wide sum = in.sum_of_terms(address, it.memory == memory_kind::global);
  it.offset = address.offset;
  return {in.guard, sum.low, sum.high, it.may_touch(memory_kind::local) ? in.read(variables::stack_pointer) : 0, yes};
}

inline int words_of(const memory_access& it) { return it.matrices != 0 ? it.matrices : (it.width + 3) / 4; }

/// The variable of each word that an access moves. 32 bytes are two operands of four registers each.
inline std::vector<int> data_registers(decoder& in, int words) {
  std::vector<int> found;
  while (static_cast<int>(found.size()) < words) {
    const int first = in.next(operand::kind::reg).variable;
    for (int i = 0; i < std::min(words, 4); ++i) found.push_back(first == variables::zero ? first : first + i);
  }
  return found;
}

inline value extended(value bits, const memory_access& it) {
  return it.width < 4 && it.is_signed ? field(bits, 0, 8 * it.width, true) : bits;
}

/// A float atomic in shared memory is the loop `LDS; FADD; ATOMS.CAST.SPIN; BRA`, and is costed as one operation.
inline bool starts_spin_loop(const decoder& in) {
  constexpr std::size_t longest_loop = 32;
  const auto& all = in.text.instructions;
  bool has_swap = false;
  for (std::size_t at = in.code.instruction + 1; at < std::min(all.size(), in.code.instruction + longest_loop); ++at) {
    if (is_one_of(all[at].opcode, "LDS LD")) return false;
    has_swap = has_swap || all[at].has("SPIN");
    if (all[at].opcode != "BRA" || all[at].operands.empty()) continue;
    const int target = in.label(all[at].operands.back().text);
    return has_swap && target >= 0 && target <= in.code.instruction;
  }
  return false;
}

inline bool reconverges_after_loop(const decoder& in) {
  const auto& all = in.text.instructions;
  const auto end =
      std::find_if(all.begin() + in.code.instruction, all.end(), [](auto& it) { return it.opcode == "BRA"; });
  return all.end() - end > 1 && is_one_of(end[1].opcode, "BSYNC EXIT WARPSYNC");
}

inline void add_load(decoder& in, memory_access it) {
  std::vector<int> registers = data_registers(in, words_of(it));
  if (it.width == 32) std::rotate(registers.begin(), registers.begin() + 4, registers.end());  // the upper come first
  const std::vector<value> place = read_place(in, it);
  const std::vector<value> words = in.add_access(it, place, words_of(it));
  for (std::size_t i = 0; i < words.size(); ++i) in.write(registers[i], extended(words[i], it));
}

inline void add_store(decoder& in, memory_access it) {
  std::vector<value> inputs = read_place(in, it);
  for (const int source : data_registers(in, words_of(it))) inputs.push_back(in.read(source));
  in.add_access(it, inputs, 0);
}

/// wmma's loads and stores are for the whole warp, but only their source lines show it.
template <class Add>
void add_as_warp_if(bool is_for_warp, decoder& in, Add add) {
  if (is_for_warp) in.add(action::warp_function, {yes});
  add();
  if (is_for_warp) in.add(action::warp_function, {yes});
}

inline void translate_load(decoder& in) {
  if (translate_as_mbarrier(in)) return;
  memory_access it = access_for(in, op::load);
  take_width(in, it);
  it.is_read_only = in.take("CONSTANT");
  it.starts_spin = it.may_touch(memory_kind::shared) && starts_spin_loop(in);
  add_as_warp_if(in.comes_from("crt/mma.h"), in, [&] { add_load(in, it); });
}

inline void translate_store(decoder& in) {
  if (translate_as_mbarrier(in)) return;
  memory_access it = access_for(in, op::store);
  take_width(in, it);
  add_as_warp_if(in.comes_from("crt/mma.h"), in, [&] { add_store(in, it); });
}

/// An index into bank 2 or 4 is the compiler's own, and a uniform load has no lanes to differ.
inline void translate_constant_load(decoder& in) {
  memory_access it;
  take_width(in, it);
  const int to = in.destination();
  const operand& source = in.next(operand::kind::constant);
  const bool is_counted = in.current().opcode == "LDC" && source.bank != 2 && source.bank != 4;
  const std::vector<value> words = in.load_constant(source, it.width, 0, is_counted);
  for (std::size_t i = 0; i < words.size(); ++i) in.write(to, extended(words[i], it), static_cast<int>(i));
}

/// ldmatrix and stmatrix wait for the whole warp, and so order its lanes' other accesses around them.
inline void translate_matrix(decoder& in) {
  memory_access it = access_for(in, in.current().opcode == "LDSM" ? op::load_matrix : op::store_matrix);
  const std::string shape = in.take_any("M88 MT88"), count = in.take_any("2 4");
  expect(in.take("16") && !shape.empty());
  it.memory = memory_kind::shared;
  it.width = 16;
  it.matrices = count.empty() ? 1 : count[0] - '0';
  it.transposes = shape == "MT88";
  add_as_warp_if(true, in, [&] { it.operation == op::load_matrix ? add_load(in, it) : add_store(in, it); });
}

/// LDGSTS [shared], [global] [, p] is cp.async. A lane without p reads nothing, and writes zeros.
inline void translate_copy(decoder& in) {
  memory_access it = access_for(in, in.take("BYPASS") ? op::copy_async_past_l1 : op::copy_async);
  it.memory = memory_kind::global;
  take_width(in, it);
  it.is_partial_copy = in.take("ZFILL");
  const operand& destination = in.next(operand::kind::address);
  std::vector<value> inputs = read_place(in, it);
  inputs[memory_access::extra] = in.sum_of_terms(destination, false).low + word(destination.offset);
  inputs[memory_access::takes_effect] = in.predicate_or(yes);
  in.add_access(it, inputs, 0);
}

inline void take_atomic_kind(decoder& in, memory_access& it) {
  const char* const names = "ADD MIN MAX INC DEC AND OR XOR EXCH CAS CAST";  // in the order of `atomic_kind`
  const std::vector<std::string_view> all = split(names, " ");
  const auto found = std::find(all.begin(), all.end(), in.take_any(names));
  expect(found != all.end() && (*found != "CAST" || in.take("SPIN")));
  it.atomic = static_cast<atomic_kind>(found - all.begin());

  in.ignore("FTZ RN 32 U32");
  const std::string floats = in.take_any("F32 F64 F16x2 BF16x2 F32x2 F32x4 F16x4 F16x8 BF16x4 BF16x8");
  const std::string type = floats.empty() ? in.take_any("S32 64 U64 S64 128") : floats;
  it.is_signed = starts_with(type, "S");
  it.float_bytes = starts_with(type, "F32") ? 4 : type == "F64" ? 8 : 0;
  it.width = is_one_of(type, "128 F32x4 F16x8 BF16x8")              ? 16
             : is_one_of(type, "64 U64 S64 F64 F32x2 F16x4 BF16x4") ? 8
                                                                    : 4;
  const bool returns = starts_with(in.current().opcode, "ATOM");
  if (!floats.empty() && it.atomic != atomic_kind::add) it.atomic = atomic_kind::other;
  it.operation = floats.empty() && it.atomic != atomic_kind::spin ? (returns ? op::atomic : op::reduction)
                                                                  : (returns ? op::float_atomic : op::float_reduction);
}

/// ATOMG [done,] d, [address], operand [, new value]. A generic atomic that its memory space lacks clears `done`, and
/// the compiled code then takes a fallback path. The swap of a spin loop always succeeds here, since its cost includes
/// the retries.
inline void translate_atomic(decoder& in) {
  if (translate_as_mbarrier(in)) return;
  memory_access it = access_for(in, op::atomic);
  const bool counts_lanes = in.take("POPC");
  take_atomic_kind(in, it);
  const int done = in.predicate_destination(), to = in.next_is(operand::kind::reg) ? in.destination() : variables::zero;
  if (it.operation == op::atomic && it.memory == memory_kind::shared && to == variables::zero && it.width < 16)
    it.operation = counts_lanes ? op::increment : op::reduction;
  std::vector<value> inputs = read_place(in, it);
  if (counts_lanes) {
    it.atomic = atomic_kind::add;
    inputs.emplace_back(1);
  }
  while (in.operands_left() > 0)
    for (const int source : data_registers(in, words_of(it))) inputs.push_back(in.read(source));
  const bool compares = it.atomic == atomic_kind::swap || it.atomic == atomic_kind::spin;
  expect(static_cast<int>(inputs.size()) == memory_access::data + words_of(it) * (compares ? 2 : 1));

  it.may_part_lanes = it.atomic == atomic_kind::spin && !reconverges_after_loop(in);

  if (it.is_generic && done != variables::zero) {
    const bool shared_has_it = it.atomic == atomic_kind::exchange || it.atomic == atomic_kind::swap;
    inputs[memory_access::takes_effect] = ~equal(inputs[memory_access::high], local_window) &
                                          (truth(shared_has_it) | ~equal(inputs[memory_access::high], shared_window));
  }
  const std::vector<value> old = in.add_access(it, inputs, words_of(it));
  for (int i = 0; i < words_of(it); ++i) in.write(to, it.atomic == atomic_kind::spin ? word{i == 0} : old[i], i);
  in.write(done, inputs[memory_access::takes_effect]);
}

/// QSPC p, d, [address] asks which memory a generic address is in. .D is the shared memory of any block.
inline void translate_space_query(decoder& in) {
  in.ignore("E");
  const std::string memory = in.take_any("G S L D");
  const int answer = in.predicate_destination();
  expect(in.destination() == variables::zero && !memory.empty());
  const value high = in.sum_of_terms(in.next(operand::kind::address), true).high;
  const value is_shared = equal(high, shared_window), is_local = equal(high, local_window);
  in.write(answer, memory == "G" ? ~(is_shared | is_local) : memory == "L" ? is_local : is_shared);
}

inline constexpr opcode_entry memory_opcodes[] = {
    {"LDG LDS LDL LD", translate_load},
    {"STG STS STL ST", translate_store},
    {"LDC LDCU", translate_constant_load},
    {"LDSM STSM", translate_matrix},
    {"LDGSTS", translate_copy},

    {"ATOM ATOMG ATOMS RED REDG", translate_atomic},
    {"QSPC", translate_space_query},
};

}  // namespace coalescing::detail::auditing
