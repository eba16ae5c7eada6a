// Writes a fitted access as a description with its assertion.
#pragma once

#include <coalesce/audit/fit/formula.hpp>

#include <algorithm>
#include <map>

namespace coalescing::detail::auditing {

/// One end of an access. Its formula counts elements from `base`.
struct fitted_end {
  memory_kind memory;
  long long base;
  index_formula index;
};

struct fitted_access {
  op operation;
  int width, matrices;
  std::vector<fitted_end> ends;  // a copy has two, the shared one first
  std::vector<condition> guard;
  long long turns;

  /// Wide loads and stores are vectors of floats.
  int element_bytes() const { return is_atomic(operation) ? std::min(width, 8) : std::min(width, 4); }
};

/// A table whose entry is the XOR of one number for each set bit of the index, as every XOR swizzle is, written as
/// shifts and masks. Empty for any other table.
inline std::string as_swizzle(const std::vector<long long>& table) {
  const long long least = *std::min_element(table.begin(), table.end());
  for (const long long base : {0LL, least}) {
    bool fits = least >= base;
    for (std::size_t i = 1; i < table.size() && fits; ++i)
      fits = table[i] - base == ((table[i & (i - 1)] - base) ^ (table[i & -i] - base) ^ (table[0] - base));
    if (!fits) continue;
    std::map<int, long long> masks;  // by shift to the left
    for (int bit = 0; std::size_t{1} << bit < table.size(); ++bit)
      for (int to = 0; to < 40; ++to)
        if ((((table[std::size_t{1} << bit] - base) ^ (table[0] - base)) >> to & 1) != 0) masks[to - bit] |= 1LL << to;
    std::vector<std::string> parts;
    for (const auto& [shift, mask] : masks)
      parts.push_back("(" +
                      (shift == 0 ? "co::thread_index"
                                  : "(co::thread_index " + std::string(shift < 0 ? ">> " : "<< ") +
                                        literal(std::abs(shift)) + ")") +
                      " & " + literal(mask) + ")");
    if (table[0] != base || parts.empty()) parts.push_back(literal(table[0] - base));
    std::string sum = "(" + joined(parts, " ^ ") + ")";
    append_product(sum, base, "");
    return sum;
  }
  return "";
}

inline std::string shape_code(const char* name, dimensions size) {
  return std::string("co::") + name + "<" + std::to_string(size.x) +
         (size.y * size.z == 1 ? "" : ", " + std::to_string(size.y)) +
         (size.z == 1 ? "" : ", " + std::to_string(size.z)) + ">";
}

class description_writer {
 public:
  /// `name` is for a table, and must be unique.
  description_writer(const fitted_access& it, std::string name)
      : it_(it), name_(std::move(name)), loop_("co::loop<'j', 0, " + std::to_string(it.turns) + ">") {}

  std::string assertion(dimensions grid, dimensions block, const std::string& target, int most_excess) {
    const char* const verbs[] = {
        "load",      "store",       "atomic",       "reduction",  "increment",         "atomic",
        "reduction", "load_matrix", "store_matrix", "copy_async", "copy_async_past_l1"};
    const std::string verb = verbs[static_cast<int>(it_.operation)];
    std::string code = is_copy(it_.operation) ? "co::" + verb + "(" + end_code("store", it_.ends[0]) + ", " +
                                                    end_code("load", it_.ends[1]) + ")"
                                              : end_code(verb, it_.ends[0]);
    if (it_.width != it_.element_bytes() && it_.matrices == 0) code += ".width(" + literal(it_.width) + ")";
    std::vector<std::string> conditions;
    for (const condition& each : it_.guard) conditions.push_back(each.code(loop_));
    if (!conditions.empty()) code += "\n    .when(" + joined(conditions, " && ") + ")";
    const bool names_loop = it_.turns == 1 || has(code, loop_);
    code += "\n    .over(" + shape_code("block", block) + ", " + shape_code("grid", grid) +
            (names_loop ? "" : ", " + loop_) + ")";
    code += ".on(co::" + target + ")";
    // Machine code shows the cost of an access, and not the extents of its buffer.
    return tables_ + "static_assert(co::check(" + code + ", co::lenient" +
           (most_excess == 0 ? "" : ", co::max_excess<" + std::to_string(most_excess) + ">") + "));\n";
  }

 private:
  std::string index_code(const index_formula& index) {
    std::string sum = index.table.empty() ? "" : as_swizzle(index.table);
    if (sum.empty() && !index.table.empty()) {
      const std::string name = name_ + (tables_.empty() ? "" : "_source");
      tables_ += "static constexpr long long " + name + "[] = {";
      for (std::size_t i = 0; i < index.table.size(); ++i)
        tables_ += (i % 16 == 0 ? "\n    " : " ") + std::to_string(index.table[i]) + ",";
      tables_ += "};\n";
      sum = "co::lookup<" + name + ">(co::thread_index)";
    }
    auto terms = index.terms;
    std::stable_sort(terms.begin(), terms.end(), [](const auto& a, const auto& b) { return a.first > b.first; });
    const bool starts_negative = sum.empty() && !terms.empty() && terms[0].first < 0;
    if (starts_negative) append_product(sum, index.constant, "");
    for (const auto& [weight, each] : terms) {
      const std::string code = each.code(loop_);
      append_product(sum, weight, code == loop_ || weight == 1 ? code : parenthesised(code));
    }
    if (!starts_negative) append_product(sum, index.constant, "");
    return sum.empty() ? "0_c" : sum;
  }

  std::string end_code(const std::string& verb, const fitted_end& end) {
    const bool is_integer = is_atomic(it_.operation) && it_.operation < op::float_atomic;
    const int bytes = it_.element_bytes();
    const std::string element = bytes == 1   ? "char"
                                : bytes == 2 ? "short"
                                : bytes == 4 ? (is_integer ? "int" : "float")
                                : is_integer ? "long long"
                                             : "double";
    const std::string buffer = end.memory == memory_kind::global
                                   ? "co::global<" + element + ">"
                                   : (end.memory == memory_kind::shared ? "co::shared<" : "co::constant<") + element +
                                         ", co::aligned_to<128>>";
    return "co::" + verb + "<" + buffer + (it_.matrices == 0 ? "" : ", " + std::to_string(it_.matrices)) + ">(" +
           index_code(end.index) + ")";
  }

  const fitted_access& it_;
  const std::string name_, loop_;
  std::string tables_;
};

}  // namespace coalescing::detail::auditing
