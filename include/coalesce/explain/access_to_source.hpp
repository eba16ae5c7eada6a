// A whole access as source code: its instruction, width, guards, launch and targets.
#pragma once

#include <coalesce/explain/to_source.hpp>

namespace coalescing::detail {

inline std::string spell_sizes(const char* name, triple size) {
  return name +
         join({"<" + std::to_string(size.x), size.y == 1 && size.z == 1 ? "" : std::to_string(size.y),
               size.z == 1 ? "" : std::to_string(size.z)}) +
         ">";
}

template <class... Shapes>
std::string spell_blocks(block_shapes<Shapes...> /*blocks*/) {
  const std::string all = join({spell_sizes("co::block", Shapes::size)...});
  return sizeof...(Shapes) == 1 ? all : "co::one_of(" + all + ")";
}

template <grid_kind Kind, integer... Sizes>
std::string spell_grid(grid_shape<Kind, Sizes...> grid) {
  return Kind == grid_kind::fixed ? spell_sizes("co::grid", grid.size) : Kind == grid_kind::any ? "co::any_grid" : "";
}
template <class SizeX, class SizeY, class SizeZ>
std::string spell_grid(sized_grid<SizeX, SizeY, SizeZ> /*grid*/) {
  constexpr bool is_flat = std::is_same_v<SizeZ, number<1>>;
  return "co::grid_of(" +
         join({spell<SizeX>(), is_flat && std::is_same_v<SizeY, number<1>> ? "" : spell<SizeY>(),
               is_flat ? "" : spell<SizeZ>()}) +
         ")";
}

template <class... Targets>
std::string spell_targets(mp::mp_list<Targets...> /*targets*/) {
  if (std::is_same_v<mp::mp_list<Targets...>, default_targets>) return "";
  return ".on(" + join({"co::" + std::string(Targets::rules.name)...}) + ")";
}

/// A guard is a chain of conditions, and of loops that `over` brought in.
template <class Guard>
struct guard_spelling {
  static std::string conditions() {
    return std::is_same_v<Guard, always> ? "" : ".when(" + spell<typename tidy<Guard>::type>() + ")";
  }
  static std::string loops() { return ""; }
};
template <class Loop>
struct guard_spelling<expr<mention_tag, Loop>> {
  static std::string conditions() { return ""; }
  static std::string loops() { return spell<Loop>(); }
};
template <class Condition>
struct guard_spelling<expr<given_tag<Condition>>> {
  static std::string conditions() { return ".given(" + spell<Condition>() + ")"; }
  static std::string loops() { return ""; }
};
template <class First, class Second>
struct guard_spelling<expr<operation_tag<operation::logical_and>, First, Second>> {
  static std::string conditions() { return guard_spelling<First>::conditions() + guard_spelling<Second>::conditions(); }
  static std::string loops() { return join({guard_spelling<First>::loops(), guard_spelling<Second>::loops()}); }
};

/// As the function that describes it is called.
inline const char* name_of(op operation) {
  const char* const names[] = {"load",      "store",       "atomic",       "reduction",  "increment",         "atomic",
                               "reduction", "load_matrix", "store_matrix", "copy_async", "copy_async_past_l1"};
  return names[static_cast<int>(operation)];
}

/// `buffer` stands for the access's own buffer.
template <class Access>
std::string spell_access(const std::string& buffer) {
  using site = typename Access::site;
  const std::string own =
      buffer + (site::matrices == 0 ? "" : ", " + std::to_string(site::matrices)) + ">" + spell<typename site::place>();
  std::string text = std::string("co::") + name_of(site::operation);
  constexpr bool is_source = has_two_ends<Access> && site::place::traits::space == space::global;
  if constexpr (has_two_ends<Access>) {
    const std::string other = spell<buffer_of<other_end_of<Access>>>() + ">" + spell<typename site::other_end>();
    text += "(co::store<" + (is_source ? other : own) + ", co::load<" + (is_source ? own : other) + ")";
  } else {
    text += "<" + own;
  }
  if (Access::stated_width != 0) text += ".width(" + spell<number<Access::stated_width>>() + ")";
  using guard = guard_spelling<typename Access::guard>;
  const std::string grid = spell_grid(typename Access::grid{});
  text += guard::conditions() + ".over(" + join({spell_blocks(typename Access::blocks{}), grid, guard::loops()}) + ")";
  return text + spell_targets(typename Access::targets{});
}

}  // namespace coalescing::detail
