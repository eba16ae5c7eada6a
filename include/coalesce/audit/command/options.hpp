// The command line of coalesce-audit, read by getopt_long. One table gives both the options and their help.
#pragma once

#include <coalesce/audit/command/table.hpp>
#include <coalesce/audit/output/text.hpp>

#include <getopt.h>

namespace coalescing::detail::auditing {

struct options {
  std::string input, table, sarif, html, baseline, new_baseline;
  std::vector<std::string> compiler_flags, variables;
  std::optional<std::string> kernel, grid, block, cluster, arguments, dynamic_shared;
  audit_launch settings{1, 1};
  audit_gate gate;
  bool has_budgets = false, lists = false, wants_json = false, wants_help = false, shows_progress = false;
  detail_level level = detail_level::normal;

  // With --run, `input` is the program or its source.
  bool runs = false, avoids_gpu = false, computes_all = false;
  std::vector<std::string> program_arguments;
  std::string new_launches;
  long long timeout = 0;
};

struct option_entry {
  const char *name, *value, *help;  // a heading has no name, and a flag no value
  void (*apply)(options&, const std::string&);
};

inline int read_budget(options& into, const std::string& text, const char* name, int least, int most = 1 << 20) {
  into.has_budgets = true;
  return static_cast<int>(read_count(text, name, least, most));
}

inline void allow_causes(options& into, const std::string& text) {
  std::map<std::string, cause> causes;
  std::vector<std::string> names;
  for (int i = 1; i <= static_cast<int>(cause::split_copy); ++i)
    if (static_cast<cause>(i) != cause::record_gaps)
      causes[names.emplace_back(name_of(static_cast<cause>(i)))] = static_cast<cause>(i);
  for (const std::string_view name : split(text, ",")) {
    if (causes.count(std::string(name)) == 0)
      throw audit_error(in_quotes(name) + " is no cause. They are " + joined(names, ", "));
    into.gate.allow.push_back(causes[std::string(name)]);
  }
  into.has_budgets = true;
}

inline void accept_doubts(options& into, const std::string& text) {
  for (const std::string_view name : split(text, ",")) {
    if (name == "unknown") {
      into.gate.accept_unknown = true;
    } else {
      check_kind_of_doubt(into.gate.accept.emplace_back(name));
    }
  }
}

inline void choose_memory(options& into, const std::string& text) {
  if (!is_one_of(text, "zero unknown")) throw audit_error("--memory takes zero or unknown, and not " + in_quotes(text));
  into.settings.zero_memory = text == "zero";
}

inline void choose_gpu(options& into, const std::string& text) {
  if (!is_one_of(text, "h100 h200 none"))
    throw audit_error("--gpu takes h100, h200 or none, and not " + in_quotes(text));
  into.settings.gpu = text == "none" ? std::nullopt : std::optional(text == "h100" ? h100 : h200);
}

inline void choose_l2(options& into, const std::string& text) {
  if (!is_one_of(text, "cold warm")) throw audit_error("--l2 takes cold or warm, and not " + in_quotes(text));
  into.settings.warm_l2 = text == "warm";
}

using option_text = const std::string&;

// clang-format off
inline constexpr option_entry option_table[] = {
  {nullptr, nullptr, "A whole program", nullptr},
  {"run", nullptr, "run the program and audit its launches: on the GPU, or with none on a stand-in", [](options& o, option_text) { o.runs = true; }},
  {"no-gpu", nullptr, "use the stand-in even if there is a GPU", [](options& o, option_text) { o.avoids_gpu = true; }},
  {"all-results", nullptr, "on the stand-in, compute what every kernel writes, however long that takes", [](options& o, option_text) { o.computes_all = true; }},
  {"timeout", "SECONDS", "stop the program then, and report its launches so far", [](options& o, option_text it) { o.timeout = read_count(it, "--timeout", 1); }},
  {"write-launches", "FILE", "save its launches, for --launches on another build", [](options& o, option_text it) { o.new_launches = it; }},
  {nullptr, nullptr, "The launch", nullptr},
  {"list", nullptr, "list the kernels with their parameters; the default without a launch", [](options& o, option_text) { o.lists = true; }},
  {"kernel", "PATTERN", "a name, a part of one, or a pattern with *; not needed for the only kernel", [](options& o, option_text it) { o.kernel = it; }},
  {"grid", "X,Y,Z", "blocks", [](options& o, option_text it) { o.grid = it; }},
  {"block", "X,Y,Z", "threads of a block", [](options& o, option_text it) { o.block = it; }},
  {"cluster", "X,Y,Z", "blocks of a cluster, unless the kernel states them", [](options& o, option_text it) { o.cluster = it; }},
  {"dynamic-shared", "BYTES", "dynamic shared memory", [](options& o, option_text it) { o.dynamic_shared = it; }},
  {"arguments", "LIST", "such as 'ptr,ptr:4096,ptr:@FILE,{ptr;3},0.5'", [](options& o, option_text it) { o.arguments = it; }},
  {"launches", "TABLE", "rows of kernel, block, grid, cluster, dynamic_shared and arguments instead", [](options& o, option_text it) { o.table = it; }},
  {"memory", "zero|unknown", "what memory holds where no contents are given; unknown by default", choose_memory},
  {"variable", "NAME=VALUE", "the contents of a __constant__ or __device__ variable: {1;2} or @FILE", [](options& o, option_text it) { o.variables.push_back(it); }},
  {"arch", "sm_NN", "the GPU whose code to read or compile, such as sm_90a; sm_90, or else the newest", [](options& o, option_text it) { o.settings.architecture = it; }},
  {"no-lines", nullptr, "accept code that has no line information", [](options& o, option_text) { o.settings.needs_lines = false; }},
  {nullptr, nullptr, "The run", nullptr},
  {"all-blocks", nullptr, "never sample, and show progress", [](options& o, option_text) { o.settings.all_blocks = o.shows_progress = true; }},
  {"max-work", "N", "warp instructions after which a block is taken never to end; 100000000", [](options& o, option_text it) { o.settings.max_work = read_count(it, "--max-work", 1); }},
  {"threads", "N", "one for each core by default", [](options& o, option_text it) { o.settings.threads = static_cast<unsigned>(read_count(it, "--threads", 1, 1024)); }},
  {nullptr, nullptr, "Output", nullptr},
  {"brief", nullptr, "only a line and a fix for each finding", [](options& o, option_text) { o.level = detail_level::brief; }},
  {"verbose", nullptr, "every instruction of every line", [](options& o, option_text) { o.level = detail_level::verbose; }},
  {"gpu", "h100|h200|none", "whose rates forecast the time, by which findings are ranked; h100", choose_gpu},
  {"l2", "cold|warm", "whether data that fits L2 is there already, for the forecast; cold", choose_l2},
  {"describe", nullptr, "descriptions with their static_assert, as C++ or within the JSON", [](options& o, option_text) { o.settings.descriptions = true; }},
  {"json", nullptr, "JSON instead of text", [](options& o, option_text) { o.wants_json = true; }},
  {"sarif", "FILE", "also write SARIF", [](options& o, option_text it) { o.sarif = it; }},
  {"html", "FILE", "also write a page with the source annotated", [](options& o, option_text it) { o.html = it; }},
  {"help", nullptr, "this text", [](options& o, option_text) { o.wants_help = true; }},
  {nullptr, nullptr, "The gate. Each budget bounds every request", nullptr},
  {"check", nullptr, "fail on any excess that no budget allows", [](options& o, option_text) { o.has_budgets = true; }},
  {"max-excess", "N", "transactions above the ideal", [](options& o, option_text it) { o.gate.max_excess = read_budget(o, it, "--max-excess", 0); }},
  {"max-transactions", "N", "sectors, wavefronts or reads", [](options& o, option_text it) { o.gate.max_transactions = read_budget(o, it, "--max-transactions", 1); }},
  {"max-degree", "N", "ways of a bank conflict", [](options& o, option_text it) { o.gate.max_degree = read_budget(o, it, "--max-degree", 1); }},
  {"min-efficiency", "PERCENT", "bytes used of those moved", [](options& o, option_text it) { o.gate.min_efficiency = read_budget(o, it, "--min-efficiency", 0, 100); }},
  {"allow", "CAUSES", "the only causes that excess may have, such as off_sector", allow_causes},
  {"max-local", "N", "sectors of local memory in a whole launch", [](options& o, option_text it) { o.gate.max_local = read_count(it, "--max-local"); o.has_budgets = true; }},
  {"baseline", "FILE", "fail only on what is worse than in this file", [](options& o, option_text it) { o.baseline = it; }},
  {"write-baseline", "FILE", "accept today's findings, unless a gate fails", [](options& o, option_text it) { o.new_baseline = it; }},
  {"accept", "DOUBTS", "estimates, costs, sizes, source, program, counters, traffic, bounds, races; unknown is all but the first", accept_doubts},
};
// clang-format on

inline std::string help_text() {
  std::string out =
      "usage: coalesce-audit --run [OPTION...] -- PROGRAM [ARGUMENT...]\n"
      "       coalesce-audit FILE.cu --run [OPTION...] [-- NVCC_FLAG...] [-- ARGUMENT...]\n"
      "       coalesce-audit FILE [OPTION...] [-- NVCC_FLAG...]\n\n"
      "Finds the memory costs and faults of kernels' launches from their machine code, without a GPU.\n"
      "FILE is a cubin, an object, an executable or a library built with -lineinfo, or a .cu file to compile.\n\n"
      "  coalesce-audit main.cu --run\n"
      "  coalesce-audit saxpy.cu --grid 4 --block 256 --arguments ptr,ptr,2.0,1000\n";
  for (const option_entry& it : option_table) {
    const std::string usage =
        it.name == nullptr ? ""
                           : std::string("  --") + it.name + (it.value != nullptr ? std::string(" ") + it.value : "");
    out += it.name == nullptr ? std::string("\n") + it.help + "\n"
                              : usage + std::string(28 - usage.size(), ' ') + it.help + "\n";
  }
  return out + "\nThe exit status is 1 for a fault or a failed gate, 2 for bad input, and otherwise 0.\n";
}

inline void check_combination(const options& it) {
  const bool has_launch = it.grid || it.block || it.cluster || it.arguments || it.dynamic_shared;
  const bool wants_results =
      it.has_budgets || it.settings.descriptions || !(it.baseline + it.new_baseline + it.sarif + it.html).empty();
  if (it.input.empty())
    throw audit_error(it.runs ? "--run needs a program, after --" : "no file was given. See --help");
  if (it.runs && (has_launch || it.lists || !it.table.empty() || !it.variables.empty()))
    throw audit_error(
        "with --run, the program makes the launches and fills the variables, so no option gives or lists them");
  if (!it.runs && (it.avoids_gpu || it.computes_all || it.timeout != 0 || !it.new_launches.empty()))
    throw audit_error("--no-gpu, --all-results, --timeout and --write-launches go with --run");
  if (has_launch && !it.table.empty())
    throw audit_error("a launch comes from --launches or from --grid, --block and --arguments, not from both");
  if ((has_launch || (wants_results && it.table.empty() && !it.runs)) && !(it.grid && it.block))
    throw audit_error("a launch needs --grid and --block, or --launches");
  if (it.lists && wants_results) throw audit_error("--list audits nothing, so it goes with no gate and no output file");
  if (it.has_budgets && !it.baseline.empty()) throw audit_error("a gate has budgets or a baseline, not both");
}

inline bool is_source(std::string_view path) { return ends_with(path, ".cu"); }

/// Splits the words after `--`. For a program, all are its arguments. For a source file, those before a second `--` are
/// nvcc's flags; with no second `--`, they are flags only if the first is a flag or another source.
inline void split_off_arguments(options& it) {
  std::vector<std::string>& words = it.compiler_flags;
  const auto second = std::find(words.begin(), words.end(), "--");
  const bool has_second = is_source(it.input) && second != words.end();
  const bool are_flags = is_source(it.input) && !words.empty() &&
                         (starts_with(words[0], "-") || is_source(words[0]) || ends_with(words[0], ".cpp"));
  const auto end_of_flags = has_second || are_flags ? second : words.begin();
  it.program_arguments.assign(end_of_flags + (has_second ? 1 : 0), words.end());
  words.erase(end_of_flags, words.end());
}

inline options read_options(int count, char** words) {
  constexpr int first_code = 256;
  std::vector<::option> known;
  for (const option_entry& it : option_table)
    if (it.name != nullptr)
      known.push_back({it.name, it.value != nullptr ? required_argument : no_argument, nullptr,
                       first_code + static_cast<int>(&it - option_table)});
  known.push_back({});

  options found;
  optind = 0;  // starts getopt anew
  for (int code = 0; (code = getopt_long(count, words, "-:h", known.data(), nullptr)) != -1;) {
    if (code == '?' || code == ':') {
      const std::string word =
          optopt > 0 && optopt < first_code ? std::string{'-', static_cast<char>(optopt)} : words[optind - 1];
      throw audit_error(in_quotes(word) +
                        (code == ':' ? " needs a value" : " is not an option. See --help; flags for nvcc go after --"));
    }
    if (optarg != nullptr && *optarg == '\0' &&
        (code == 1 || option_table[code - first_code].name != std::string("arguments")))
      throw audit_error((code == 1 ? "the file" : "--" + std::string(option_table[code - first_code].name)) +
                        " is empty");
    if (code == 1 && !found.input.empty())
      throw audit_error("one file is audited at a time, and " + in_quotes(optarg) +
                        " is a second. A program's arguments go after --");
    if (code == 1) found.input = optarg;
    if (code == 'h') found.wants_help = true;
    if (code >= first_code) option_table[code - first_code].apply(found, optarg != nullptr ? optarg : "");
  }
  found.compiler_flags.assign(words + optind, words + count);
  if (found.input.empty() && !found.compiler_flags.empty()) {  // a file whose name starts with a dash
    found.input = found.compiler_flags.front();
    found.compiler_flags.erase(found.compiler_flags.begin());
  }
  if (found.runs) split_off_arguments(found);
  if (!found.wants_help) check_combination(found);
  return found;
}

}  // namespace coalescing::detail::auditing
