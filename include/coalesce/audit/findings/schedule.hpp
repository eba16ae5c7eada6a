// What a forecast needs to know of each SASS instruction: its pipe, and the schedule that the compiler encoded in it.
#pragma once

#include <coalesce/audit/binary/cubin.hpp>
#include <coalesce/audit/binary/listing.hpp>
#include <coalesce/forecast/paths.hpp>

namespace coalescing::detail::auditing {

/// The pipes that Nsight Compute calls FMA, FMA heavy, FP16, FP64, XU, ADU, LSU and ALU. Uniform and control
/// instructions take only their turn at the scheduler.
inline forecasting::pipe pipe_of(const sass_instruction& it) {
  using forecasting::pipe;
  static constexpr std::pair<pipe, const char*> opcodes[] = {
      {pipe::floats, "FFMA FADD FMUL FFMA32I FADD32I FMUL32I FFMA2 FADD2 FMUL2 FSWZADD"},
      {pipe::products, "IMAD IMUL IDP VIADD"},
      {pipe::halves, "HFMA2 HADD2 HMUL2"},
      {pipe::doubles, "DFMA DADD DMUL DSETP"},
      {pipe::special, "MUFU F2F F2I I2F I2I FRND POPC FLO BREV FCHK REDUX"},
      {pipe::mma, "HMMA IMMA QMMA OMMA BMMA DMMA"},
      {pipe::wgmma, "HGMMA IGMMA QGMMA BGMMA"},
      {pipe::address, "LDC S2R S2UR BAR"},
      {pipe::load_store, "LD ST LDG STG LDS STS LDL STL LDSM STSM LDGSTS ATOM ATOMG ATOMS RED REDG SHFL MATCH MOVM"},
      {pipe::integers,
       "IADD IADD3 IABS IMNMX VIMNMX VIMNMX3 VIADDMNMX ISETP LEA LOP3 PLOP3 SHF SGXT BMSK PRMT SEL MOV CS2R P2R R2P "
       "VOTE FSEL FSET FSETP FMNMX F2FP F2IP I2FP I2IP HSET2 HSETP2 HMNMX2 VABSDIFF VABSDIFF4"},
  };
  for (const auto& [which, names] : opcodes)
    if (is_one_of(it.opcode, names)) return which;
  return pipe::none;
}

/// One warp's multiply-adds, counted as of 16-bit values: `16816` is 16 x 8 x 16, and four warps share a `64x128x16`.
inline double products_of(const sass_instruction& it) {
  const std::string shape =
      it.modifiers.empty() ? "" : it.modifiers[it.modifiers[0] == "SP" && it.modifiers.size() > 1];
  double products = 1;
  if (has(shape, "x")) {
    for (const std::string_view size : split(shape, "x")) products *= static_cast<double>(to_integer(size).value_or(1));
    if (ends_with(it.opcode, "GMMA")) products /= 4;
  } else {
    std::string_view depth = shape;
    const double rows = consume(depth, "168") ? 16 : consume(depth, "88") ? 8 : 0;
    products = rows * 8 * static_cast<double>(to_integer(depth).value_or(0));
  }
  const double bits = it.opcode[0] == 'D'   ? 256
                      : it.has("TF32")      ? 32
                      : it.opcode[0] == 'H' ? 16
                      : it.opcode[0] == 'B' ? 1
                                            : 8;
  return products * bits / (it.has("SP") ? 32 : 16);
}

inline double work_of(const sass_instruction& it, forecasting::pipe in) {
  using forecasting::pipe;
  if (in == pipe::mma || in == pipe::wgmma) return products_of(it);
  if (in == pipe::products) return it.has("WIDE") || it.has("HI") ? 2 : 1;
  if (in == pipe::floats) return ends_with(it.opcode, "2") ? 2 : 1;
  return 1;
}

/// Whether a load must come from L2, as `__ldcg`, a volatile load and `cp.async.cg` do.
inline bool bypasses_l1(const sass_instruction& it) { return it.has("BYPASS") || it.has("GPU") || it.has("SYS"); }

/// Since Volta, the upper half of an instruction holds its schedule:
///
///     bits   57..52   51..49    48..46   45      44..41
///            waits    sources   result   yield   stall
inline forecasting::timed_instruction timed(const sass_instruction& it, std::uint64_t upper_half) {
  using forecasting::timed_instruction;
  using role = timed_instruction::role;
  const auto field = [upper_half](int first, int bits) {
    return static_cast<unsigned char>(upper_half >> first & ((1U << bits) - 1));
  };
  timed_instruction out;
  out.pipe = pipe_of(it);
  out.work = static_cast<float>(work_of(it, out.pipe));
  out.stall = std::max<unsigned char>(field(41, 4), 1);
  out.result = has(it.text, "gsb0") && it.opcode != "WARPGROUP" ? timed_instruction::wgmma_scoreboard : field(46, 3);
  out.sources = field(49, 3);
  out.waits = field(52, 6);
  // A barrier with a thread count synchronizes only some warps.
  if (it.opcode == "BAR" && !it.has("ARV") && (it.operands.size() < 2 || it.operands[1].is == operand::kind::predicate))
    out.does = role::block_barrier;
  if (it.opcode == "LDGSTS") out.does = role::copy;
  if (it.opcode == "LDGDEPBAR") out.does = role::commit;
  if (it.opcode == "MEMBAR" && !it.has("CTA")) out.does = role::fence;
  if ((it.opcode == "DEPBAR" || it.has("DEPBAR")) && it.operands.size() > 1) {
    std::string_view board = it.operands[0].text;
    out.awaited = consume(board, "SB") ? static_cast<unsigned char>(to_integer(board).value_or(0) % 6)
                                       : timed_instruction::wgmma_scoreboard;
    out.may_remain = static_cast<unsigned char>(to_integer(it.operands[1].text).value_or(0));
  }
  return out;
}

/// The listing has the kernel's section and then those of the functions that it calls.
inline std::vector<forecasting::timed_instruction> schedule_of(const kernel& it, const listing& text) {
  const elf_file& elf = it.file->elf;
  std::string code(it.code());
  if (!code.empty())
    for (const std::size_t function : functions_of(it))
      if (function != it.symbol_index)
        code += elf.contents(elf.find(".text." + std::string(elf.symbols[function].name)));
  // A listing that has no machine code behind it waits for nothing.
  code.resize(std::max(code.size(), text.instructions.size() * instruction_bytes));
  std::vector<forecasting::timed_instruction> all;
  for (const sass_instruction& each : text.instructions)
    all.push_back(timed(each, record_at<std::uint64_t>(code, all.size() * instruction_bytes + 8)));
  return all;
}

}  // namespace coalescing::detail::auditing
