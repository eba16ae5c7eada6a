// A failed check in English: what is wrong, and the fix. `explain` prints it, and so do nvcc and C++26 compilers.
//
// It works on the name of the `why` type as plain text, with the tables of sentences.hpp. A type or an argument is a
// pointer to where it starts in that text.
#pragma once

#include <coalesce/advice/fix_kinds.hpp>
#include <coalesce/analysis/races.hpp>
#include <coalesce/diagnostics/fixed_string.hpp>
#include <coalesce/diagnostics/sentences.hpp>

namespace coalescing::detail {

/// The comma or bracket that follows a template argument, or the end of the text.
constexpr const char* end_of_argument(const char* at) {
  for (int depth = 0; *at != '\0' && (depth != 0 || (*at != ',' && *at != '>')); ++at) {
    if (*at == '\'' && at[1] != '\0' && at[2] == '\'') at += 2;
    depth += *at == '<' ? 1 : *at == '>' ? -1 : 0;
  }
  return at;
}

/// An empty string if the type has no such argument.
constexpr const char* argument_of(const char* type, int position) {
  for (const char* const end = end_of_argument(type); *type != '<'; ++type)
    if (type == end) return "";
  for (; position != 0; --position) {
    type = end_of_argument(type + 1);
    if (*type != ',') return "";
  }
  return type + (type[1] == ' ' ? 2 : 1);
}

/// The pattern must not end inside a name. Its blanks are optional, since MSVC prints none.
constexpr bool matches_pattern(const char* type, const char* pattern) {
  for (; *pattern != '\0'; ++pattern) {
    if (*pattern != '*' && *pattern != ' ' && *pattern != *type) return false;
    type = *pattern == '*' ? end_of_argument(type) : type + (*pattern == *type ? 1 : 0);
  }
  return *type < '_';
}

/// The value of a `char` argument, which MSVC prints as a number; 0 for an enumerator.
constexpr char character_at(const char* at) {
  if (*at == '\'') return at[1];
  int code = 0;
  for (; *at >= '0' && *at <= '9'; ++at) code = 10 * code + *at - '0';
  return static_cast<char>(code);
}

/// How tightly a size such as `of<name<'n'>, '+', constant<1>>` binds as source code.
constexpr int precedence_of_size(const char* size) {
  if (!matches_pattern(size, "of")) return 3;
  const char sign = character_at(argument_of(size, 1));
  return sign == '+' || sign == '-' ? 1 : 2;
}

constexpr void copy_argument(fixed_string& out, const char* at) {
  for (const char* const end = end_of_argument(at); at != end; ++at) out << *at;
}

/// Appends the text of the table's row for a type.
constexpr void say(fixed_string& out, const char* type, const wording* table, const char* previous = "");

/// Expands one reference of a row's text. `style` is its first character.
constexpr void say_argument(fixed_string& out, char style, const char* type, int position, const wording* table) {
  const char* const it = argument_of(type, position);
  if (style == '%') {
    // The right operand of a size needs parentheses at equal precedence too, as in `a - (b + c)`.
    const bool is_enclosed =
        matches_pattern(type, "of") && precedence_of_size(it) < precedence_of_size(type) + (position != 0);
    say(out << (is_enclosed ? "(" : ""), it, table, argument_of(type, position == 0 ? 0 : position - 1));
    out << (is_enclosed ? ")" : "");
  } else if (style == '~' && character_at(it) != 0) {
    out << character_at(it);
  } else {
    copy_argument(out, style == '#' ? argument_of(it, 0) : it);
  }
}

constexpr void say(fixed_string& out, const char* type, const wording* table, const char* previous) {
  const wording* row = table;
  while (!matches_pattern(type, row->pattern)) ++row;
  for (const char* at = row->text; *at != '\0'; ++at) {
    const char style = *at;
    if (style == '@') {
      copy_argument(out, argument_of(previous, 0));
    } else if (style != '%' && style != '#' && style != '$' && style != '~') {
      out << style;
    } else {
      const bool is_path = at[2] == '*' || (at[2] >= '0' && at[2] <= '9');
      const char* const parent = is_path ? argument_of(type, *++at - '0') : type;
      if (*++at != '*') say_argument(out, style, parent, *at - '0', table);
      for (int i = 0; *at == '*' && *argument_of(parent, i) != '\0'; ++i)
        say_argument(out << (style == '$' && i != 0 ? ", " : ""), style, parent, i, table);
    }
  }
}

constexpr fixed_string in_words(const char* type, const wording* table) {
  fixed_string out;
  say(out, type, table);
  return out;
}

/// Two steps that race in global memory may be meant to use different buffers.
template <class Why>
inline constexpr bool may_be_two_buffers = false;
template <class First, class Second, class... Rest>
inline constexpr bool may_be_two_buffers<why::global_race<First, Second, Rest...>> =
    !std::is_same_v<mp::mp_first<First>, mp::mp_first<Second>>;

constexpr const char* without_step(const char* failure) {
  return matches_pattern(failure, "in_step") ? argument_of(failure, 1) : failure;
}

/// Empty for a mistake in a description.
template <class Why>
constexpr fixed_string cause_sentence() {
  const fixed_string name = type_name<Why>();
  const fixed_string cause = in_words(without_step(name.data()), failure_words);
  fixed_string out;
  if (cause.size() != 0 && matches_pattern(name.data(), "in_step")) {
    say_argument(out << "In step ", '#', name.data(), 0, failure_words);
    out << ", counting accesses from 0: ";
  }
  return out << cause
             << (may_be_two_buffers<Why> ? " If these are two buffers of one type, tell them apart with named." : "");
}

/// Empty if the refusal has no fix.
template <class Why>
constexpr fixed_string fix_sentence() {
  const fixed_string name = type_name<Why>();
  const char* const failure = without_step(name.data());
  fixed_string out;
  for (int i = 0; *argument_of(failure, i) != '\0'; ++i) say(out, argument_of(failure, i), fix_words);
  if (moves_elements(fix_in<Why>)) say(out, failure, format_words);
  return out;
}

/// The figures come first, to match the compilers that can print only the type.
template <class Why>
constexpr fixed_string message_for() {
  fixed_string out = type_name<Why>();
  if (cause_sentence<Why>().size() == 0) return out;
  const fixed_string fix = fix_sentence<Why>();
  return out << ". " << cause_sentence<Why>() << (fix.size() == 0 ? "" : " ") << fix;
}

}  // namespace coalescing::detail
