// Says why an access, or a whole kernel, costs what it does, and how to fix it: as text, JSON, SVG or a page of HTML.
// For host code.
#pragma once

#include <coalesce/support/hide_macros.inc>

#include <coalesce/check.hpp>
#include <coalesce/explain/gather_kernel.hpp>

#include <coalesce/support/restore_macros.inc>

#include <cstdio>

namespace coalescing {

/// What `explanation_of` found. A copy has two ends: text, JSON and pages give both, and pictures the first.
class explanation {
 public:
  explicit explanation(std::vector<detail::end_explanation> ends) : ends_(std::move(ends)) {}

  /// An end that has something wrong comes first.
  std::string text() const {
    if (ends_.size() == 1) return detail::as_text(ends_[0]);
    const std::size_t first = ends_[0].cause.empty() && !ends_[1].cause.empty() ? 1 : 0;
    return detail::as_text(ends_[first]) + "\n" + detail::as_text(ends_[1 - first]);
  }

  std::string json() const {
    detail::json_list members = detail::as_json(ends_[0]);
    return members.add("other_end", ends_.size() == 1 ? "null" : detail::as_json(ends_[1]).object()).object();
  }

  /// The worst request: lanes to banks by wavefront, or lanes to sectors.
  std::string svg() const { return detail::lane_picture(ends_[0]); }

  /// The buffer coloured by bank, if it is in shared memory and no index leaves it.
  std::optional<std::string> tile_svg() const {
    return ends_[0].now.tile ? std::optional(detail::tile_picture(ends_[0])) : std::nullopt;
  }

  /// The fields of the element and their places in memory, if it is declared with `COALESCE_RECORD`.
  std::optional<std::string> record_svg() const {
    return ends_[0].now.record ? std::optional(detail::record_picture(ends_[0])) : std::nullopt;
  }

  friend std::string html_page(std::string_view title, const std::vector<explanation>& accesses);

 private:
  std::vector<detail::end_explanation> ends_;
};

/// One self-contained page for a kernel's accesses, with the most excess first.
inline std::string html_page(std::string_view title, const std::vector<explanation>& accesses) {
  std::vector<const detail::end_explanation*> all;
  for (const explanation& access : accesses)
    for (const detail::end_explanation& end : access.ends_) all.push_back(&end);
  return detail::as_html(std::string(title), detail::in_order_of_rank(all));
}

/// What `explanation_of` found for a sequence. Its steps are ranked: faults, then time at stake, then excess.
class kernel_explanation {
 public:
  explicit kernel_explanation(detail::kernel_account account) : account_(std::move(account)) {}

  std::string text() const { return detail::as_text(account_); }
  std::string json() const { return detail::as_json(account_); }
  std::string html(std::string_view title) const { return detail::as_html(account_, std::string(title)); }

  /// For the pictures of a step, counted from 0. Throws `std::out_of_range` if there is no such step.
  explanation step(int number) const {
    std::vector<detail::end_explanation> ends;
    std::copy_if(account_.ends.begin(), account_.ends.end(), std::back_inserter(ends),
                 [&](const auto& it) { return it.step == number; });
    if (ends.empty()) throw std::out_of_range("coalesce: the sequence has no step " + std::to_string(number));
    return explanation(std::move(ends));
  }

 private:
  detail::kernel_account account_;
};

namespace detail {

template <class Access>
struct explain_mistake : first_mistake_of<mistake_after_analysis<Access>> {};
template <class... Items>
struct explain_mistake<sequence_of<Items...>> : first_mistake_of<mistake_in_sequence<sequence_of<Items...>>> {};

template <class Described, class... Values>
using timed_mistake = first_mistake<typename explain_mistake<Described>::type, values_mistake<Described, Values...>>;

}  // namespace detail

/// The name is the user's own, and stays text in every format.
template <class Access, detail::if_fine<detail::mistake_after_analysis<Access>> = 0>
[[nodiscard]] explanation explanation_of(Access /*access*/, std::string_view name = {}) {
  std::vector<detail::end_explanation> ends = {detail::explain_end<Access>(name)};
  if constexpr (detail::has_two_ends<Access>) {
    ends.push_back(detail::explain_end<detail::other_end_of<Access>>(name));
    ends[1].name += std::string(name.empty() ? "" : ", ") + detail::name_of(ends[1].memory) + " end";
    for (const int end : {0, 1}) ends[end].fixed_at_other_end = ends[1 - end].fix.has_value();
  }
  return explanation(std::move(ends));
}
template <class... Items, detail::if_fine<detail::mistake_in_sequence<detail::sequence_of<Items...>>> = 0>
[[nodiscard]] kernel_explanation explanation_of(detail::sequence_of<Items...> /*kernel*/, std::string_view name = {}) {
  return kernel_explanation(detail::account_of_kernel<detail::sequence_of<Items...>>(name));
}
template <class Described, class Why = detail::if_mistaken<typename detail::explain_mistake<Described>::type>>
detail::refusal_instead_of<Why, explanation> explanation_of(Described, std::string_view = {});

/// With what `forecast` takes, it also says what each excess costs in time, and what each fix gains.
template <class Described, class... Values, detail::if_fine<detail::timed_mistake<Described, Values...>> = 0>
[[nodiscard]] kernel_explanation explanation_of(Described /*kernel*/, const gpu_rates& gpu, const Values&... values) {
  return kernel_explanation(detail::account_of_timed_kernel<detail::sequence_from<Described>>(gpu, values...));
}
template <class Described, class... Values,
          class Why = detail::if_mistaken<detail::timed_mistake<Described, Values...>>>
detail::refusal_instead_of<Why, kernel_explanation> explanation_of(Described, const gpu_rates&, const Values&...);

/// Prints the explanation's text to standard output.
template <class Described, detail::if_fine<typename detail::explain_mistake<Described>::type> = 0>
void explain(Described described, std::string_view name = {}) {
  std::fputs(explanation_of(described, name).text().c_str(), stdout);
}
template <class Described, class Why = detail::if_mistaken<typename detail::explain_mistake<Described>::type>>
detail::refusal_instead_of<Why> explain(Described, std::string_view = {});

template <class Described, class... Values, detail::if_fine<detail::timed_mistake<Described, Values...>> = 0>
void explain(Described kernel, const gpu_rates& gpu, const Values&... values) {
  std::fputs(explanation_of(kernel, gpu, values...).text().c_str(), stdout);
}
template <class Described, class... Values,
          class Why = detail::if_mistaken<detail::timed_mistake<Described, Values...>>>
detail::refusal_instead_of<Why> explain(Described, const gpu_rates&, const Values&...);

}  // namespace coalescing
