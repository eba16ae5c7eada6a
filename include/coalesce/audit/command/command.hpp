// coalesce-audit: reads its options and launches, audits each, and writes the results.
#pragma once

#include <coalesce/audit/arguments.hpp>
#include <coalesce/audit/binary/disassembler.hpp>
#include <coalesce/audit/binary/input.hpp>
#include <coalesce/audit/command/whole_program.hpp>
#include <coalesce/audit/findings/examine.hpp>

#include <chrono>

namespace coalescing::detail::auditing {

struct prepared_launch {
  const launch_row* row;
  const kernel* code;
  audit_launch launch;
  std::vector<std::string> arguments;
};

inline std::vector<launch_row> rows_of(const options& given, const std::string& table,
                                       const std::vector<kernel>& kernels) {
  if (!given.table.empty()) return read_table(table, given.table);
  if (!given.kernel && kernels.size() > 1)
    throw audit_error(in_quotes(given.input) + " has " + counted(static_cast<long long>(kernels.size()), "kernel") +
                      ". Choose with --kernel; --list shows them");
  return {{"", given.kernel.value_or("*"), given.arguments.value_or(""), read_dimensions(*given.grid, "grid"),
           read_dimensions(*given.block, "block"),
           static_cast<std::size_t>(read_count(given.dynamic_shared.value_or("0"), "--dynamic-shared")),
           given.cluster ? std::optional(read_dimensions(*given.cluster, "cluster")) : std::nullopt}};
}

/// Adds the row's place to whatever goes wrong.
template <class Action>
void at_row(const launch_row& row, Action action) try {
  action();
} catch (const audit_error& problem) {
  throw audit_error(row.place + problem.what());
}

/// Every row is read before any is run, so that a mistake in the last one costs no wait. With a table, --kernel picks
/// rows.
inline std::vector<prepared_launch> prepare(const options& given, const std::vector<launch_row>& rows,
                                            const std::vector<kernel>& kernels, std::vector<fs::path>& files_read) {
  audit_launch common = given.settings;
  for (const std::string& it : given.variables) {
    const std::size_t equals = it.find('=');
    if (equals == std::string::npos) throw audit_error("--variable takes NAME=VALUE, and not " + in_quotes(it));
    common.variable(it.substr(0, equals),
                    argument_reader(given_to(common), "", &files_read).contents(it.substr(equals + 1)));
  }
  const std::vector<const kernel*> picked = matching(kernels, given.kernel.value_or("*"));
  std::vector<prepared_launch> all;
  for (const launch_row& row : rows) {
    at_row(row, [&] {
      for (const kernel* code : matching(kernels, row.kernel)) {
        if (std::count(picked.begin(), picked.end(), code) == 0) continue;
        prepared_launch& it = all.emplace_back(prepared_launch{&row, code, common, {}});
        it.launch.grid = row.grid;
        it.launch.block = row.block;
        it.launch.cluster = row.cluster;
        it.launch.dynamic_shared = row.dynamic_shared;
        it.arguments = argument_reader(given_to(it.launch), fs::path(given.table).parent_path(), &files_read)
                           .read(*code, row.arguments);
      }
    });
  }
  if (all.empty()) throw audit_error("no row of " + in_quotes(given.table) + " is for " + in_quotes(*given.kernel));
  return all;
}

inline std::string kernel_list(const options& given, const std::vector<kernel>& kernels) {
  std::string text;
  json_list json;
  for (const kernel* it : matching(kernels, given.kernel.value_or("*"))) {
    std::vector<std::string> types;
    for (const parameter& each : it->parameters) types.push_back(argument_reader::type_of(each));
    text += for_terminal(it->signature.name + "(" + joined(it->file ? types : it->signature.types, ", ") + ")" +
                         (it->obstacle.empty() ? "" : " " + it->obstacle)) +
            "\n";
    json_list entry;
    entry.text("kernel", it->signature.name)
        .text("symbol", it->symbol)
        .add("architecture", text_or_null(it->file ? it->file->target() : ""));
    json.add(
        entry.add("parameters", json_array(types, [](const std::string& type) { return for_json(type); })).object());
  }
  return given.wants_json ? json_list().add("kernels", json.array()).object() + "\n" : text;
}

/// Says nothing for the first second. A terminal has one line rewritten, and a log gets one now and then.
inline auto progress_of(const std::string& kernel_name, std::ostream& errors) {
  using clock = std::chrono::steady_clock;
  const bool is_terminal = isatty(STDERR_FILENO) != 0;
  return [=, &errors, next = clock::now() + std::chrono::seconds(1), has_spoken = false](long long done,
                                                                                         long long all) mutable {
    if (clock::now() < next && !(has_spoken && done == all)) return;
    next = clock::now() + std::chrono::milliseconds(is_terminal ? 200 : 5000);
    has_spoken = true;
    errors << (is_terminal ? "\r" : "") << shortened(for_terminal(kernel_name), 40) << ": " << done << " of " << all
           << " blocks" << (is_terminal && done != all ? "" : "\n") << std::flush;
  };
}

/// A baseline needs a second run, on zeros, of a launch whose costs rest on unknown data.
inline audited_launch examine_for(const options& given, const kernel& code, const listing& text, audit_launch launch,
                                  const std::vector<std::string>& arguments, const std::string& as_written) {
  audited_launch it{examine(code, text, launch, arguments, as_written)};
  if ((given.baseline.empty() && given.new_baseline.empty()) || launch.zero_memory || !has_bounds(it.found)) return it;
  launch.zero_memory = true;
  launch.descriptions = false;
  launch.gpu.reset();
  try {
    it.on_zeros = examine(code, text, launch, arguments);
  } catch (const audit_error&) {  // zeros may make a loop endless; the lines then cannot be reworded
    it.on_zeros.reset();
  }
  return it;
}

inline std::vector<audited_launch> audit_all(const options& given, std::vector<prepared_launch> prepared,
                                             std::ostream& errors) {
  std::vector<const kernel*> wanted;
  for (const prepared_launch& it : prepared) wanted.push_back(it.code);
  disassembler listings(wanted);
  std::vector<audited_launch> all;
  for (prepared_launch& it : prepared) {
    if (given.shows_progress) it.launch.progress = progress_of(it.code->signature.name, errors);
    const listing text = listings.listing_of(*it.code, it.launch.needs_lines);
    at_row(*it.row,
           [&] { all.push_back(examine_for(given, *it.code, text, it.launch, it.arguments, it.row->arguments)); });
  }
  return all;
}

/// The kernels that no row of a table picks, unless --kernel has left them out.
inline std::vector<std::string> without_a_launch(const options& given, const std::vector<kernel>& kernels,
                                                 const std::vector<prepared_launch>& prepared) {
  std::vector<const kernel*> idle = matching(kernels, given.kernel.value_or("*"));
  for (const prepared_launch& it : prepared) idle.erase(std::remove(idle.begin(), idle.end(), it.code), idle.end());
  if (idle.empty()) return {};
  return {counted(static_cast<long long>(idle.size()), "kernel") + " without a launch (" +
          shortened(idle.front()->signature.name, 60) + (idle.size() == 1 ? ")" : " and more)")};
}

inline exit_status audit_command(const options& given, std::ostream& out, std::ostream& errors) {
  std::optional<baseline> accepted;
  if (!given.baseline.empty()) accepted.emplace(read_file(given.baseline), given.baseline);
  audit_results results;
  check_outputs(given, results);  // as far as that can be told before the wait
  if (given.runs) return programs::audit_program(given, std::move(accepted), out, errors);
  const std::vector<kernel> kernels = kernels_in(given.input, given.settings.architecture, given.compiler_flags);
  if (given.lists || (given.table.empty() && !given.grid)) {
    out << kernel_list(given, kernels);
    return passed;
  }
  const std::string table = given.table.empty() ? "" : read_file(given.table);
  if (programs::is_recording(table))
    return programs::audit_recording(given, std::move(accepted), table, kernels, out, errors);
  const std::vector<launch_row> rows = rows_of(given, table, kernels);
  std::vector<prepared_launch> prepared = prepare(given, rows, kernels, results.files_read);
  results.omitted = without_a_launch(given, kernels, prepared);
  results.launches = audit_all(given, std::move(prepared), errors);
  return conclude(given, std::move(accepted), results, out, errors);
}

inline int run_command(int count, char** words, std::ostream& out, std::ostream& errors) try {
  const options given = read_options(count, words);
  if (given.wants_help) out << help_text();
  const exit_status status = given.wants_help ? passed : audit_command(given, out, errors);
  if (!out.flush()) throw audit_error("cannot write the output");
  return status;
} catch (const std::exception& problem) {
  errors << "coalesce-audit: error: ";
  for (const std::string_view line : split(problem.what(), "\n")) errors << for_terminal(line) << "\n";
  return bad_input;
}

}  // namespace coalescing::detail::auditing
