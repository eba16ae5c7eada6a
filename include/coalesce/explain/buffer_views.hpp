// Reads from a buffer's type what its pictures show: the banks of a tile, and the bytes of a record.
#pragma once

#include <coalesce/analysis/jobs.hpp>
#include <coalesce/explain/explanation.hpp>
#include <coalesce/index/evaluate.hpp>
#include <coalesce/layout/member_tuple.hpp>
#include <coalesce/support/compiler.hpp>
#include <coalesce/support/mp11.hpp>

namespace coalescing::detail {

/// Gives the named values of a witness to an offset. The loops that stand for array members count through `number`.
struct values_in {
  const witness& seen;
  mutable integer number;

  template <class Tag>
  COALESCE_HOST_DEVICE constexpr integer operator()(Tag /*symbol*/) const {
    return 0;
  }
  template <auto Name, sharing Sharing, integer First, integer... Rest>
  COALESCE_HOST_DEVICE constexpr integer operator()(value_tag<Name, Sharing, First, Rest...> /*value*/) const {
    return std::is_same_v<decltype(Name), hidden> ? 1024 : seen.value_of(Name, seen.lane);
  }
  template <auto Name, integer Begin, integer End, integer Step>
  COALESCE_HOST_DEVICE constexpr integer operator()(loop_tag<Name, Begin, End, Step> /*loop*/) const {
    if constexpr (!std::is_same_v<decltype(Name), hidden>) return seen.value_of(Name);
    const integer digit = number % End;
    number /= End;
    return digit;
  }
};

/// The byte offset of the first leaf of an element.
template <class Traits, class... Steps, std::size_t... Dimensions>
integer first_byte(const std::vector<integer>& at, const witness& seen, mp::mp_list<Steps...> /*leaf*/,
                   mp::index_sequence<Dimensions...> /*dimensions*/) {
  return evaluate(Traits::place(Traits::offset(held(at[Dimensions])...), Steps{}...), values_in{seen, 0});
}

/// A window on the last two dimensions that holds the first lane. `lanes[l]` has the coordinates of lane l.
template <class Traits, class Leaf, class... Extents>
tile_window window_on(const scene& shown, const std::vector<std::vector<integer>>& lanes, mp::mp_list<Extents...>) {
  constexpr int rank = Traits::rank;
  constexpr int across = Traits::fastest;
  constexpr int down = rank == 1 ? 0 : across == rank - 1 ? rank - 2 : across + 1;
  const integer extents[] = {(is_number<Extents> && value_of<Extents> != unbounded ? value_of<Extents> : infinity)...};
  const std::vector<integer>& origin = lanes[static_cast<std::size_t>(shown.seen.lane)];
  tile_window out{};
  out.down = down;
  out.across = across;
  out.is_flat = rank == 1;
  out.banks = shown.rule.slots * shown.rule.banks_per_slot;
  out.step = larger(1, shown.map.cell_bytes / static_cast<int>(sizeof(typename Traits::element)));
  const integer span = integer{out.step} * (out.is_flat ? shown.rule.slots : 32);
  const auto row_of_lane = [&](const std::vector<integer>& at) { return out.is_flat ? at[0] / span : at[down]; };
  const auto column_of_lane = [&](const std::vector<integer>& at) { return out.is_flat ? at[0] % span : at[across]; };
  out.first_row = row_of_lane(origin) / 32 * 32;
  out.first_column = column_of_lane(origin) / span * span;
  out.columns = static_cast<int>(ceil_divide(least(span, extents[across] - out.first_column), out.step));
  const integer all_rows = out.is_flat ? ceil_divide(extents[0], span) : extents[down];
  integer last_row = out.first_row;
  out.lanes.resize(32 * static_cast<std::size_t>(out.columns));
  for (lane_mask rest = shown.asked.active; rest != 0; rest &= rest - 1) {
    std::vector<integer> at = lanes[static_cast<std::size_t>(COALESCE_DETAIL_CTZ(rest))];
    const integer row = row_of_lane(at) - out.first_row;
    const integer column = floor_divide(column_of_lane(at) - out.first_column, out.step);
    at[across] = origin[across];
    at[down] = origin[down];
    if (at != origin || row < 0 || row >= 32 || column < 0 || column >= out.columns) continue;
    out.lanes[static_cast<std::size_t>(row * out.columns + column)] |= rest & (0 - rest);
    last_row = most(last_row, out.first_row + row);
  }
  out.rows = static_cast<int>(least(all_rows - out.first_row, round_up(last_row + 1 - out.first_row, 8)));
  std::vector<integer> at = origin;
  for (int cell = 0; cell < out.rows * out.columns; ++cell) {
    at[down] = out.first_row + cell / out.columns;
    at[across] = (out.is_flat ? at[0] * span : out.first_column) + cell % out.columns * out.step;
    const integer address =
        at[across] >= extents[across]
            ? -1
            : shown.seen.base_offset + first_byte<Traits>(at, shown.seen, Leaf{}, mp::make_index_sequence<rank>{});
    out.bank.push_back(
        address < 0 ? -1 : static_cast<int>(address * shown.rule.banks_per_slot / shown.map.cell_bytes % out.banks));
  }
  return out;
}

/// "top.v[2]". Array indices are the digits of `number`, outermost first.
template <class Type>
std::string leaf_name(integer /*number*/, mp::mp_list<> /*steps*/) {
  return "";
}
template <class Type, class Step, class... Rest>
std::string leaf_name(integer number, mp::mp_list<Step, Rest...> /*steps*/) {
  using below = typename path<Type, Step>::type;
  if constexpr (is_field<Step>) {
    return "." + (hana::at_c<member_number<Type, Step>::value>(members<Type>).name +
                  leaf_name<below>(number, mp::mp_list<Rest...>{}));
  } else {
    constexpr integer size = std::extent_v<Type>;
    return "[" + std::to_string(number % size) + "]" + leaf_name<below>(number / size, mp::mp_list<Rest...>{});
  }
}

template <class Traits>
struct record_reader {
  using record = typename Traits::element;
  static constexpr integer max_values = 256;  // of one array member
  const witness& seen;
  integer used_begin, used_end;  // the bytes of the declared record that the access names
  record_view view;

  template <class... Steps, class... Indices>
  void add(mp::mp_list<Steps...> steps, mp::mp_list<Indices...> /*indices*/) {
    using leaf = path<record, Steps...>;
    const integer size = sizeof(typename leaf::type);
    for (integer number = 0; number < least((1 * ... * value_of<typename Indices::extent>), max_values); ++number) {
      const integer offset = evaluate(leaf::template offset<0>(Steps{}...), values_in{seen, number});
      const byte_span declared{leaf_name<record>(number, steps).substr(1), offset, size,
                               offset >= used_begin && offset < used_end, 0};
      view.leaves.push_back(declared);
      for (integer element = 0; element * size <= record_window; ++element)
        view.memory.push_back({declared.name.substr(declared.name.rfind('.') + 1),
                               evaluate(Traits::place(held(element), Steps{}...), values_in{seen, number}), size,
                               declared.used, element});
    }
  }
};

/// The bytes of a record that a path names; of an array member that it indexes, all.
template <class Type>
interval bytes_named(mp::mp_list<> /*steps*/) {
  return {0, sizeof(Type)};
}
template <class Type, class Step, class... Rest>
interval bytes_named(mp::mp_list<Step, Rest...> /*steps*/) {
  if constexpr (is_field<Step>) {
    constexpr integer offset = member_offset<Type, Step, 0>();
    return sum({offset, offset}, bytes_named<typename path<Type, Step>::type>(mp::mp_list<Rest...>{}));
  } else {
    return {0, sizeof(Type)};
  }
}

template <class Place, class... Leaves>
record_view view_of_record(const witness& seen, mp::mp_list<Leaves...> /*leaves*/) {
  using record = typename Place::traits::element;
  interval used = bytes_named<record>(typename Place::steps{});
  if (!Place::traits::arrangement::splits) used.high = most(used.high, used.low + seen.width);
  record_reader<typename Place::traits> reader{seen, used.low, used.high, {sizeof(record), {}, {}}};
  (reader.add(Leaves{}, typename mp::mp_apply<path, mp::mp_push_front<Leaves, record>>::indices{}), ...);
  std::vector<byte_span>& memory = reader.view.memory;
  integer start = infinity;
  for (const byte_span& it : memory) start = it.used ? least(start, it.offset / 32 * 32) : start;
  for (byte_span& it : memory) it.offset -= start;
  const auto outside = [](const byte_span& it) { return it.offset < 0 || it.offset + it.size > record_window; };
  memory.erase(std::remove_if(memory.begin(), memory.end(), outside), memory.end());
  return reader.view;
}

}  // namespace coalescing::detail
