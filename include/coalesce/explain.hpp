// Says why an access costs what it does, and how to fix it: as text, JSON, SVG or a page of HTML. For host code.
#pragma once

#include <coalesce/check.hpp>
#include <coalesce/explain/gather.hpp>
#include <coalesce/explain/html.hpp>
#include <coalesce/explain/json.hpp>
#include <coalesce/explain/text.hpp>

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
  return detail::as_html(std::string(title), all);
}

/// The name is the user's own, and stays text in every format.
template <class Access, detail::if_fine<detail::mistake_in<Access>> = 0>
[[nodiscard]] explanation explanation_of(Access /*access*/, std::string_view name = {}) {
  std::vector<detail::end_explanation> ends = {detail::explain_end<Access>(name)};
  if constexpr (detail::has_two_ends<Access>) {
    ends.push_back(detail::explain_end<detail::other_end_of<Access>>(name));
    ends[1].name += std::string(name.empty() ? "" : ", ") + detail::name_of(ends[1].memory) + " end";
    for (const int end : {0, 1}) ends[end].fixed_at_other_end = ends[1 - end].fix.has_value();
  }
  return explanation(std::move(ends));
}
template <class Access, class Why = detail::if_mistaken<detail::mistake_in<Access>>>
Why explanation_of(Access, std::string_view = {});

/// Prints the explanation's text to standard output.
template <class Access, detail::if_fine<detail::mistake_in<Access>> = 0>
void explain(Access access, std::string_view name = {}) {
  std::fputs(explanation_of(access, name).text().c_str(), stdout);
}
template <class Access, class Why = detail::if_mistaken<detail::mistake_in<Access>>>
Why explain(Access, std::string_view = {});

}  // namespace coalescing
