// A kernel's instructions with their source lines, read from what `nvdisasm -c -gi` prints:
//
//     //## File "/cuda/include/atomics.hpp", line 84 inlined at "/home/me/count.cu", line 18
//     //## File "/home/me/count.cu", line 18
//     /*03f0*/  @!P0 REDG.E.ADD.STRONG.GPU desc[UR4][R6.64], R9 ;
#pragma once

#include <coalesce/audit/binary/operand.hpp>
#include <coalesce/audit/report.hpp>

#include <map>
#include <memory>

namespace coalescing::detail::auditing {

inline constexpr unsigned instruction_bytes = 16;

struct sass_instruction {
  unsigned offset = 0;  // in its section
  std::string text;
  operand guard = read_operand("PT");
  std::string opcode;                  // "LDG" of LDG.E.64
  std::vector<std::string> modifiers;  // and "E", "64"
  std::vector<operand> operands;
  std::vector<std::string> branch_targets;  // the labels of a jump table

  /// Its own line, and then each call that it was inlined into.
  std::shared_ptr<const std::vector<source_line>> lines;
  std::vector<source_line> reported_lines;  // those of them that attribution.hpp chooses

  bool has(std::string_view modifier) const { return std::count(modifiers.begin(), modifiers.end(), modifier) != 0; }
  std::string mnemonic() const { return modifiers.empty() ? opcode : opcode + "." + joined(modifiers, "."); }
};

/// Some instructions, and the index of the one at each label.
struct listing {
  std::vector<sass_instruction> instructions;
  std::map<std::string, int> labels;

  /// Puts another section after this one.
  void append(const listing& more) {
    for (const auto& [label, index] : more.labels) labels[label] = index + static_cast<int>(instructions.size());
    instructions.insert(instructions.end(), more.instructions.begin(), more.instructions.end());
  }
};

/// From the text between the offset and the semicolon.
inline sass_instruction read_instruction(std::string_view text) {
  sass_instruction it;
  if (const std::size_t note = text.find("(*\""); note != std::string_view::npos) {
    std::string_view targets = text.substr(note + 3, text.rfind('"') - note - 3);
    if (consume(targets, "BRANCH_TARGETS"))
      for (const std::string_view label : split(targets, ",")) it.branch_targets.emplace_back(label);
    text = trimmed(text.substr(0, note));
  }
  it.text = text;
  for (std::size_t hint = 0; (hint = it.text.find(".reuse")) != std::string::npos;) it.text.erase(hint, 6);

  const auto next_word = [&text] {
    const std::string_view word = text.substr(0, text.find(' '));
    text = trimmed(text.substr(word.size()));
    return word;
  };
  if (consume(text, "@")) it.guard = read_operand(next_word());
  for (const std::string_view part : split(next_word(), "."))
    it.opcode.empty() ? it.opcode = part : it.modifiers.emplace_back(part);

  // A jump through a register has a space before its second operand: RET.REL.NODEC R6 `(kernel).
  for (const std::string_view part : split(text, is_one_of(it.opcode, "RET CALL BRX BRXU") ? ", " : ",", "()[]{}"))
    if (!part.empty()) it.operands.push_back(read_operand(part));
  return it;
}

/// Undoes what the tools do to a path. nvcc writes bytes beyond ASCII in octal, and ptxas takes the last backslash for
/// a slash, so é.cu comes as \303/251.cu. nvdisasm puts spaces before an `&` or a `?` that follows one.
inline std::string restored_path(std::string_view text) {
  std::string path;
  for (int bytes_to_come = 0; !text.empty();) {  // of a character in UTF-8
    const bool is_escape = text[0] == '\\' || (text[0] == '/' && bytes_to_come > 0);
    if (unsigned char byte = 0;
        is_escape && text.size() > 3 && std::from_chars(&text[1], &text[1] + 3, byte, 8).ptr == &text[1] + 3) {
      bytes_to_come = byte >= 0xf0 ? 3 : byte >= 0xe0 ? 2 : byte >= 0xc0 ? 1 : bytes_to_come - 1;
      path += static_cast<char>(byte);
      text.remove_prefix(4);
    } else {
      while ((text[0] == '&' || text[0] == '?') && ends_with(path, "  ")) path.pop_back();
      path += text[0];
      text.remove_prefix(1);
    }
  }
  return path;
}

/// From `"path", line 84`, and whatever follows.
inline source_line read_source_line(std::string_view text) {
  const std::size_t end = text.find("\", line ");
  if (end == std::string_view::npos || end == 0) return {};
  const std::string_view number = text.substr(end + 8);
  return {restored_path(text.substr(1, end - 1)),
          static_cast<int>(to_integer(number.substr(0, number.find(' '))).value_or(0))};
}

/// The listing of each function that has a section of its own, by its symbol. nvdisasm names a line only when it
/// changes, even from one function to the next.
inline std::map<std::string, listing> read_listings(std::string_view text) {
  std::map<std::string, listing> functions;
  listing* current = nullptr;
  auto lines = std::make_shared<std::vector<source_line>>();
  bool lines_are_used = false;
  for (std::string_view line : split(text, "\n")) {
    if (starts_with(line, ".text.") && ends_with(line, ":")) {
      const std::string symbol(line.substr(6, line.size() - 7));
      current = &functions[symbol];
      current->labels[symbol] = 0;
    } else if (current == nullptr) {
      continue;
    } else if (consume(line, "//## File ")) {
      if (lines_are_used) lines = std::make_shared<std::vector<source_line>>();
      lines_are_used = false;
      lines->push_back(read_source_line(line));
    } else if (starts_with(line, "/*") && has(line.substr(2), "*/") && ends_with(line, ";")) {
      line = line.substr(line.find("*/", 2) + 2);
      sass_instruction& it =
          current->instructions.emplace_back(read_instruction(trimmed(line.substr(0, line.find(';')))));
      it.offset = static_cast<unsigned>(current->instructions.size() - 1) * instruction_bytes;
      it.lines = lines;
      lines_are_used = true;
    } else if (ends_with(line, ":")) {
      // The next section's symbol stands before its `.text.` label, so a label may point past the end.
      current->labels.emplace(line.substr(0, line.size() - 1), static_cast<int>(current->instructions.size()));
    }
  }
  for (auto& [symbol, it] : functions)
    for (auto label = it.labels.begin(); label != it.labels.end();)
      label = label->second < static_cast<int>(it.instructions.size()) ? std::next(label) : it.labels.erase(label);
  return functions;
}

/// The author's lines, innermost first: an `atomicAdd` is reported where it is called. There is always one.
inline std::vector<source_line> authors_lines(const sass_instruction& it) {
  return it.reported_lines.empty() ? std::vector<source_line>(1) : it.reported_lines;
}

}  // namespace coalescing::detail::auditing
