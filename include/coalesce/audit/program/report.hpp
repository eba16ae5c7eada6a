// The report of a whole program, as text and as JSON.
#pragma once

#include <coalesce/audit/output/json.hpp>
#include <coalesce/audit/output/text.hpp>
#include <coalesce/audit/program/state.hpp>
#include <coalesce/audit/program/totals.hpp>

#include <sys/wait.h>

#include <cstring>
#include <ostream>

namespace coalescing::detail::auditing::programs {

/// "exited with status 0".
inline std::string end_phrase(const program_end& it) {
  if (!it.stopped.empty()) return "was stopped, because " + it.stopped;
  if (WIFEXITED(it.status)) return "exited with status " + std::to_string(WEXITSTATUS(it.status));
  return "was ended by signal " + std::to_string(WTERMSIG(it.status)) + " (" + strsignal(WTERMSIG(it.status)) + ")";
}

inline std::string misled_sentence(const program_state& state) {
  const misleading& it = *state.misled;
  const std::string what = it.lost_by < 0 ? "An allocation was too large for its contents to be kept"
                                          : "Results of launch " + std::to_string(it.lost_by) + " were not computed";
  return what + ", and read back as zeros. So the program may have been misled " +
         (it.from_launch > state.log.launches ? "after its last launch"
                                              : "from launch " + std::to_string(it.from_launch) + " on") +
         ", and its own checks may fail." + (state.budget.was_exceeded ? " --all-results computes more." : "");
}

class program_report {
 public:
  explicit program_report(const program_state& state) : state_(state), totals_(state.log) {}

  std::string text(detail_level level) const {
    std::string out = faults(level, &launch_findings::faults, "error") +
                      faults(level, &launch_findings::warnings, "warning") + lines(level) + open_questions(level);
    for (const auto& [key, count] : state_.skipped)
      out += for_terminal(name_in(key.first) + ": warning: " + counted_launches(count) + " not audited, because " +
                          key.second) +
             "\n";
    out += (out.empty() ? "" : "\n") + kernel_table();
    if (state_.end) out += "\nThe program ran on " + place() + ", and " + end_phrase(*state_.end) + ".";
    if (state_.misled) out += "\n" + misled_sentence(state_);
    return out;
  }

  /// `failures` has those of each distinct launch that was picked. The launches may be many, so they are streamed.
  void write_json(std::ostream& out, const std::vector<std::vector<gate_failure>>& failures,
                  const std::vector<gate_failure>& of_program) const {
    const auto write = [](const gate_failure& it) { return json_at(it.at).text("message", it.message).object(); };
    std::map<const distinct_launch*, std::size_t> places;
    for (const distinct_launch& it : state_.log.distinct)
      if (it.is_picked) places.emplace(&it, places.size());
    const auto object = [&](const distinct_launch& it, bool is_repeat) {
      launch_findings shown = it.found;
      if (is_repeat) shown.instructions.clear();
      json_list all = as_json(shown);
      all.add("failures", json_array(failures[places.at(&it)], write)).add("not_audited", text_or_null(it.problem));
      return all.number("repeats", static_cast<long long>(it.first), is_repeat).object();
    };
    out << "{\"version\":1,\"launches\":[";
    std::map<const distinct_launch*, std::string> repeats;
    for (std::size_t i = 0; i < state_.log.picked.size(); ++i) {
      const distinct_launch& it = *state_.log.picked[i];
      if (i != it.first && repeats.count(&it) == 0) repeats[&it] = object(it, true);
      out << (i == 0 ? "" : ",");
      i == it.first ? out << object(it, false) : out << repeats[&it];
    }
    out << "],\"program\":" << program_as_json().add("failures", json_array(of_program, write)).object() << "}\n";
  }

 private:
  static std::string name_in(const std::string& symbol) {
    return symbol.empty() ? "a kernel" : short_name(demangled(symbol).name);
  }

  std::string place() const {
    return state_.has_gpu ? "a GPU" : "a stand-in for a GPU of " + sm_name(state_.architecture);
  }

  /// Where there are no lines, a finding's place is its kernel and its offset.
  static launch_findings at_offset(const std::string& kernel_name, unsigned offset) {
    launch_findings it;
    it.kernel = short_name(kernel_name) + "+" + hexadecimal(offset);
    return it;
  }

  /// Each fault once, as its first launch had it.
  std::string faults(detail_level level, std::vector<audited_fault> launch_findings::*which,
                     const char* severity) const {
    struct occurrence {
      const distinct_launch* launch;
      const audited_fault* fault;
      std::set<const distinct_launch*> all;
    };
    std::vector<occurrence> found;
    std::map<std::tuple<std::string, std::string, int, std::string>, std::size_t> places;
    for (const distinct_launch& launch : state_.log.distinct) {
      for (const audited_fault& it : launch.found.*which) {
        const source_line& at = it.lines.front();
        if (!launch.is_picked) break;
        const auto key = std::tuple(it.kind, at.file, at.file.empty() ? static_cast<int>(it.offset) : at.line,
                                    launch.found.symbol + it.buffer);
        if (places.emplace(key, found.size()).second) found.push_back({&launch, &it, {}});
        found[places[key]].all.insert(&launch);
      }
    }
    std::string out;
    for (const occurrence& it : found) {
      const launch_findings& first = it.launch->found;
      long long count = 0;
      for (const distinct_launch* each : it.all) count += each->count;
      const bool is_doubtful = state_.misled && it.launch->number >= state_.misled->from_launch;
      out += fault_as_text(*it.fault, severity, at_offset(first.kernel, it.fault->offset), level) +
             entry("in",
                   for_terminal("launch " + std::to_string(it.launch->number) +
                                (count == 1 ? "" : " and " + std::to_string(count - 1) + " more") + ": " +
                                short_name(first.kernel) + "(" + shortened(first.arguments, 200) + "), " +
                                shape_of(first) + (is_doubtful ? ". The program may have been misled by then" : "")));
    }
    return out;
  }

  std::string stake_in_program(const audited_instruction& it) const {
    const double stake = it.microseconds_at_stake.value_or(0), all = totals_.whole.time->microseconds;
    return stake < all / 200 ? "the excess costs almost no time"
                             : "the excess costs about " + microseconds_phrase(stake) + " of the program's " +
                                   microseconds_phrase(all);
  }

  /// The first few lines in full, the next in brief, and clean ones only on request.
  std::string lines(detail_level level) const {
    constexpr int in_full = 3, in_all = 30;
    std::string out;
    int count = 0;
    for (const audited_line& line : lines_of(totals_.whole)) {
      const audited_instruction& sum = line.sum;
      if (level != detail_level::verbose && ((!is_seen_to_waste(sum) && !sum.rests_on_unknowns) || ++count > in_all))
        continue;
      const program_totals::line_use& use = totals_.use_of(sum);
      const std::size_t others = use.kernels.size() - 1;
      std::string where = counted_launches(use.launches) + " of " + *use.kernels.begin() +
                          (others == 0 ? "" : " and " + counted(static_cast<long long>(others), "other kernel"));
      if (is_seen_to_waste(sum) && use.has_forecast) where += "; " + stake_in_program(sum);
      const std::string text = line_as_text(line, at_offset(*use.kernels.begin(), sum.offset),
                                            count > in_full ? detail_level::brief : level);
      const std::size_t headline = text.find('\n') + 1;
      out += text.substr(0, headline) + entry("in", for_terminal(where)) + text.substr(headline);
    }
    return out + (count > in_all ? "And " + counted(count - in_all, "more line") + ", which --verbose lists.\n" : "");
  }

  /// One message for each kernel and subject, unless the text is verbose.
  std::string open_questions(detail_level level) const {
    std::string out;
    std::set<std::string> said;
    for (const distinct_launch& it : state_.log.distinct) {
      launch_findings named;
      named.kernel = short_name(it.found.kernel);
      const auto say = [&](const source_line& at, const std::string& subject, const std::string& words) {
        const std::string message = message_at(at, named, "warning", words);
        if (it.is_picked && said.insert(level == detail_level::verbose ? message : named.kernel + subject).second)
          out += message;
      };
      if (!it.problem.empty()) say({}, it.problem, "not audited: " + it.problem);
      for (const open_question& question : it.found.not_checked)
        if (it.problem.empty()) say(question.at, question.subject, question_phrase(question));
    }
    return out;
  }

  std::string kernel_table() const {
    if (totals_.kernels.empty()) return "";
    std::string out = "  share    forecast  launches  kernel\n";
    for (const kernel_total& it : totals_.kernels) {
      const std::optional<double> share = totals_.share_of(it);
      const bool is_partial = share && it.timed_launches != it.launches;
      out += to_the_right(share ? std::to_string(std::lround(100 * *share)) + "%" : "-", 7) +
             to_the_right(share ? microseconds_phrase(it.microseconds) : "-", 12) +
             to_the_right(std::to_string(it.launches), 10) + "  " + for_terminal(short_name(it.name)) +
             (is_partial ? " (" + std::to_string(it.launches - it.timed_launches) + " without a forecast)" : "") + "\n";
    }
    return out;
  }

  json_list program_as_json() const {
    const program_end end = state_.end.value_or(program_end{});
    json_list out;
    out.add("ran_on", text_or_null(!state_.end ? "" : state_.has_gpu ? "gpu" : "stand-in"));
    out.number("exit_status", WEXITSTATUS(end.status), state_.end && WIFEXITED(end.status));
    out.number("signal", WTERMSIG(end.status), WIFSIGNALED(end.status)).add("stopped", text_or_null(end.stopped));
    out.number("launches", state_.log.launches);
    out.number("misled_from_launch", state_.misled ? state_.misled->from_launch : 0, state_.misled.has_value());
    out.add("skipped", json_array(state_.skipped, [](const auto& it) {
              return json_list()
                  .text("kernel", demangled(it.first.first).name)
                  .text("reason", it.first.second)
                  .number("launches", it.second)
                  .object();
            }));
    out.add("kernels", json_array(totals_.kernels, [this](const kernel_total& it) {
              json_list kernel = json_list().text("kernel", it.name).number("launches", it.launches);
              return kernel.real("microseconds", it.timed_launches != 0 ? std::optional(it.microseconds) : std::nullopt)
                  .real("share", totals_.share_of(it))
                  .object();
            }));
    return out.add("lines", json_array(lines_of(totals_.whole), [this](const audited_line& it) {
                     json_list line = json_at(it.sum.lines.front());
                     line.add("kernels", json_array(totals_.use_of(it.sum).kernels,
                                                    [](const std::string& name) { return for_json(name); }));
                     return add_figures(line.number("offset", it.sum.offset), it.sum).object();
                   }));
  }

  const program_state& state_;
  const program_totals totals_;
};

}  // namespace coalescing::detail::auditing::programs
