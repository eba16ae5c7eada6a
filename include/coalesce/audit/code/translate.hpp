// Turns a listing into steps, instruction by instruction, with the launch's arguments folded in.
#pragma once

#include <coalesce/audit/code/approximate_opcodes.hpp>
#include <coalesce/audit/code/bit_opcodes.hpp>
#include <coalesce/audit/code/control_opcodes.hpp>
#include <coalesce/audit/code/engine_opcodes.hpp>
#include <coalesce/audit/code/float_opcodes.hpp>
#include <coalesce/audit/code/memory_opcodes.hpp>
#include <coalesce/audit/code/opaque_opcodes.hpp>
#include <coalesce/audit/code/overflow.hpp>
#include <coalesce/audit/code/warp_opcodes.hpp>

namespace coalescing::detail::auditing {

/// UIADD3 is IADD3 on uniform registers, which are rows like any other here.
inline auto translation_of(std::string_view opcode) {
  static const auto by_name = [] {
    std::map<std::string_view, void (*)(decoder&)> all;
    const auto add = [&all](const auto& table) {
      for (const opcode_entry& entry : table)
        for (const std::string_view name : split(entry.names, " ")) all[name] = entry.translate;
    };
    add(integer_opcodes);
    add(bit_opcodes);
    add(float_opcodes);
    add(approximate_opcodes);
    add(warp_opcodes);
    add(memory_opcodes);
    add(control_opcodes);
    add(sync_opcodes);
    add(engine_opcodes);
    add(opaque_opcodes);
    return all;
  }();
  auto found = by_name.find(opcode);
  if (found == by_name.end() && consume(opcode, "U")) found = by_name.find(opcode);
  return found == by_name.end() ? translate_unknown : found->second;
}

inline step_program translate(const environment& around, const listing& text) {
  std::set<int> labelled;
  for (const auto& [name, index] : text.labels) labelled.insert(index);
  decoder in(around, text);
  const bool watches_products = may_wrap_inside(around);
  for (int index = 0; index < static_cast<int>(text.instructions.size()); ++index) {
    const sass_instruction& it = text.instructions[index];
    if (labelled.count(index) != 0 || (index > 0 && text.instructions[index - 1].opcode == "CALL")) in.pass_label();
    const std::size_t accesses = in.code.built.accesses.size();
    in.begin(index);
    if (in.guard.is(0)) continue;
    try {
      if (const std::optional<value> mask = listed_mask(in)) {  // WARPSYNC orders its lanes only once all have come
        const warp_function_kind kind = it.opcode == "WARPSYNC" ? warp_function_kind::other : kind_of_warp_function(it);
        in.add(action::warp_function, {*mask}, static_cast<word>(kind));
      }
      if (watches_products) watch_product(in);
      translation_of(it.opcode)(in);
      expect(in.is_used_up());
    } catch (const not_understood&) {
      in.code.built.accesses.resize(accesses);
      in.begin(index);
      translate_unknown(in);
    }
    in.finish();
  }
  return std::move(in.code.built);
}

}  // namespace coalescing::detail::auditing
