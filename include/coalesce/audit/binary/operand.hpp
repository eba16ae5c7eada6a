// One operand of a SASS instruction, read from nvdisasm's text.
#pragma once

#include <coalesce/audit/strings.hpp>

#include <algorithm>

namespace coalescing::detail::auditing {

/// All of a thread's state is numbered in one sequence of variables, each a word for every lane.
namespace variables {
inline constexpr int zero = -1;  // RZ and URZ; as a predicate, PT
inline constexpr int general = 0, uniform = 256, predicate = 384, uniform_predicate = 392, convergence_barrier = 400;
inline constexpr int warp_sync_mask = 416;  // kept as a seventeenth convergence barrier
inline constexpr int thread_id = 417, block_id = 420, lane_id = 423, cluster_rank = 424, barrier_result = 425;
inline constexpr int parked = 426;  // two words
inline constexpr int count = 428;
inline constexpr int stack_pointer = general + 1;

inline bool is_convergence_barrier(int it) { return it >= convergence_barrier && it < thread_id; }
}  // namespace variables

/// A register inside square brackets, such as `R2.64` or `R7.X4`.
struct address_term {
  int variable;
  std::string suffix;
};

struct operand {
  enum class kind { other, reg, predicate, number, constant, address, symbol };

  kind is = kind::other;
  std::string text;    // without signs and suffix; for a symbol, such as `(.L_x_3) or 32@lo(table), what is in brackets
  std::string suffix;  // "H0_H0" of R4.H0_H0; "lo" of 32@lo(table)
  int variable = variables::zero;
  bool negated = false, inverted = false, absolute = false;  // -a; ~a or !a; |a|
  int bank = 0;                                              // of c[bank][terms + offset]
  std::vector<address_term> terms;
  long long offset = 0;
};

/// The variable of `R5`, `UR4`, `P0`, `UP1` or `B2`.
inline std::optional<int> variable_named(std::string_view name) {
  if (is_one_of(name, "RZ URZ SRZ PT UPT")) return variables::zero;
  const struct {
    const char* prefix;
    int first, count;
  } files[] = {{"R", variables::general, 255},
               {"UR", variables::uniform, 128},
               {"P", variables::predicate, 7},
               {"UP", variables::uniform_predicate, 7},
               {"B", variables::convergence_barrier, 16}};
  for (const auto& file : files) {
    std::string_view rest = name;
    const long long number = consume(rest, file.prefix) ? to_integer(rest).value_or(-1) : -1;
    if (number >= 0 && number < file.count) return file.first + static_cast<int>(number);
  }
  return {};
}

/// Reads the last pair of square brackets, as in `desc[UR4][R2.64+UR8+-0x10]`. False if it holds anything else.
inline bool read_address(std::string_view text, operand& into) {
  const std::size_t open = text.rfind('['), close = text.rfind(']');
  if (close == std::string_view::npos || close < open) return false;
  for (const std::string_view term : split(text.substr(open + 1, close - open - 1), "+")) {
    const std::size_t dot = std::min(term.find('.'), term.size());
    if (const auto number = to_integer(term)) {
      into.offset = *number;
    } else if (const auto variable = variable_named(term.substr(0, dot))) {
      into.terms.push_back({*variable, std::string(term.substr(std::min(dot + 1, term.size())))});
    } else {
      return false;
    }
  }
  if (close + 1 < text.size()) into.suffix = text.substr(close + 2);
  return true;
}

inline operand read_operand(std::string_view written) {
  std::string cleaned(written);
  if (const std::size_t hint = cleaned.find(".reuse"); hint != std::string::npos) cleaned.erase(hint, 6);
  operand it;
  it.text = cleaned;
  if (to_integer(cleaned) || to_real(cleaned) || ends_with(cleaned, "NAN")) {
    it.is = operand::kind::number;
    return it;
  }
  if ((starts_with(cleaned, "`(") || starts_with(cleaned, "32@")) && has(cleaned, "(") && ends_with(cleaned, ")")) {
    const std::size_t open = cleaned.find('(');
    it.is = operand::kind::symbol;
    it.suffix = open > 3 ? cleaned.substr(3, open - 3) : "";
    it.text = cleaned.substr(open + 1, cleaned.size() - open - 2);
    return it;
  }

  it.absolute = has(cleaned, "|");
  cleaned.erase(std::remove_if(cleaned.begin(), cleaned.end(), [](char it) { return it == '|' || it == ' '; }),
                cleaned.end());
  std::string_view text = cleaned;
  it.negated = consume(text, "-");
  it.inverted = consume(text, "~") || consume(text, "!");
  it.text = text;
  if (starts_with(text, "c[")) {
    const long long bank = to_integer(text.substr(2, text.find(']') - 2)).value_or(-1);
    it.bank = static_cast<int>(bank);
    if (bank >= 0 && bank < 32 && read_address(text, it)) it.is = operand::kind::constant;
  } else if (starts_with(text, "[") || starts_with(text, "desc[")) {
    if (read_address(text, it)) it.is = operand::kind::address;
  } else if (const auto variable = variable_named(text.substr(0, text.find('.')))) {
    it.text = text.substr(0, text.find('.'));
    it.suffix = text.substr(std::min(it.text.size() + 1, text.size()));
    it.variable = *variable;
    it.is = has(it.text, "P") ? operand::kind::predicate : operand::kind::reg;
  }
  return it;
}

}  // namespace coalescing::detail::auditing
