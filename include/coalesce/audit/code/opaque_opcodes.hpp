// Instructions that are not modelled. Their results become unknown, and any effects that they may hide are reported.
#pragma once

#include <coalesce/audit/code/decoder.hpp>

namespace coalescing::detail::auditing {

/// How many registers from `first` an instruction may write. A group of registers is aligned to its size.
inline int most_registers_written(const sass_instruction& it, int first) {
  for (const std::string& modifier : it.modifiers) {
    // HGMMA.64x128x16 spreads 64 x 128 results over 128 threads, and LDTM.x32 loads 32 words, or 4 times as many.
    const std::vector<std::string_view> sizes = split(modifier, "x");
    const long long count = sizes.size() > 1 ? to_integer(sizes[1]).value_or(0) : 0;
    if (count > 0 && count <= 256 && ends_with(it.opcode, "GMMA"))
      return static_cast<int>(count / (it.has("F32") || it.opcode[0] == 'I' || it.opcode[0] == 'B' ? 2 : 4));
    if (count > 0 && count <= 256 && it.opcode == "LDTM")
      return static_cast<int>(count) * (it.has("16dp256bit") ? 4 : it.has("16dp128bit") ? 2 : 1);
  }
  if (it.opcode == "LDTM") return it.has("16dp256bit") ? 4 : it.has("16dp128bit") ? 2 : 1;
  if (is_one_of(it.opcode,
                "MUFU MOVM F2FP F2IP I2I I2IP PRMT IDP HSET2 HSETP2 HADD2 HMUL2 HFMA2 HMNMX2 FADD FMUL FFMA "
                "FMNMX VIADD VIMNMX VABSDIFF4 FSWZADD"))
    return 1;
  if (it.opcode == "DMMA" && !it.has("884") && !it.has("8x8x4")) return 8;
  if (it.opcode == "HMMA" && (it.has("F16") || it.has("F32"))) return it.has("F32") ? 4 : 2;
  return first % 4 == 0 ? 4 : first % 2 == 0 ? 2 : 1;
}

/// Results come first: any predicates, a register, and any more predicates. A texture fetch has two registers.
inline void forget_results(decoder& in, doubt::reason why, int registers = 1) {
  const sass_instruction& it = in.current();
  in.code.built.is_opaque[in.code.instruction] = true;
  const auto forget_predicates = [&] {
    while (in.next_is(operand::kind::predicate)) {
      const operand& result = in.next();
      if (!result.inverted && in.operands_left() > 0) in.write(result.variable, in.unknown(why));
    }
  };
  forget_predicates();
  if (!ends_with(it.opcode, "SETP") && !ends_with(it.opcode, "SETP2")) {
    for (int i = 0; i < registers && in.next_is(operand::kind::reg); ++i) {
      const int first = in.destination();
      const int count = registers == 2                             ? 2
                        : variables::is_convergence_barrier(first) ? 1
                                                                   : most_registers_written(it, first);
      for (int part = 0; part < count; ++part) in.write(first, in.unknown(why), part);
    }
    forget_predicates();
  }
  in.ignore_the_rest();
}

/// An opcode, a modifier or an operand that no translation knows.
inline void translate_unknown(decoder& in) {
  const std::vector<operand>& operands = in.current().operands;
  const auto has_kind = [&](operand::kind kind) {
    return std::any_of(operands.begin(), operands.end(), [&](const operand& it) { return it.is == kind; });
  };
  const bool touches_memory =
      has_kind(operand::kind::address) || std::any_of(operands.begin(), operands.end(), [](auto& it) {
        return it.is == operand::kind::other && has(it.text, "[") && !starts_with(it.text, "c");
      });
  const bool may_jump =
      is_one_of(in.current().opcode, "BRA BRX BRXU JMP JMX JMXU CALL RET EXIT KILL BPT BSSY BSYNC BREAK WARPSYNC BAR");
  if (touches_memory || may_jump)
    for (const subject open :
         {subject::counters, subject::bounds, subject::races, subject::ordering, subject::shared_contents})
      in.leave_open(open, doubt::reason::opcode);
  if (!may_jump) return forget_results(in, doubt::reason::opcode);
  in.add(action::jump, {in.unknown(doubt::reason::opcode)});
  in.ignore_the_rest();
}

inline void translate_texture(decoder& in) {
  in.leave_open(subject::traffic, doubt::reason::engine);
  forget_results(in, doubt::reason::contents, starts_with(in.current().opcode, "T") ? 2 : 1);
}

/// RPCMOV parks a register in the return address, for a few instructions.
inline void translate_parking(decoder& in) {
  in.ignore("32");
  const auto variable_of = [](const operand& it) {
    return it.is == operand::kind::reg ? it.variable : variables::parked + (ends_with(it.text, "HI") ? 1 : 0);
  };
  const int to = variable_of(in.next());
  in.write(to, in.read(variable_of(in.next())));
}

/// USETMAXREG p, n asks for registers, and is repeated until it gets them.
inline void translate_register_request(decoder& in) {
  in.write(in.predicate_destination(), yes);
  in.ignore_the_rest();
}

inline constexpr opcode_entry opaque_opcodes[] = {
    {"NOP CCTL NANOSLEEP ERRBAR CGAERRBAR ENDCOLLECTIVE PMTRIG ACQBULK PREEXIT UTMACCTL UTMAPF UBLKPF UVIRTCOUNT",
     [](decoder& in) { in.ignore_the_rest(); }},

    {"TEX TLD TLD4 TXD TXQ TMML SULD SUST SUATOM SURED", translate_texture},
    {"RPCMOV", translate_parking},
    {"USETMAXREG", translate_register_request},
};

}  // namespace coalescing::detail::auditing
