// Audits the launches of a recording in another build of the program.
#pragma once

#include <coalesce/audit/program/recording.hpp>
#include <coalesce/audit/program/state.hpp>

namespace coalescing::detail::auditing::programs {

/// A recording lists all the buffers of each launch.
struct recorded_memory : process_memory {
  std::vector<allocation> find(const std::vector<address>&) override { return {}; }
};

/// A symbol that is local to a file changes with each edit of it, and its demangled name does not.
inline std::string lasting_name(std::string_view symbol) { return demangled(std::string(symbol)).name; }

/// The build's kernels of that name with those parameters. Refuses the row if the name has only other parameters.
inline std::vector<const kernel*> kernels_for(const recording_file::row& row, const std::vector<kernel>& kernels) {
  const std::string name = lasting_name(row.symbol);
  std::vector<const kernel*> found;
  const kernel* changed = nullptr;
  for (const kernel& it : kernels) {
    if (it.symbol != row.symbol && it.signature.name != name) continue;
    it.require_code();
    if (parameters_as_text(it) == row.parameters) found.push_back(&it);
    changed = &it;
  }
  if (found.empty() && changed != nullptr)
    throw audit_error(row.place + "the parameters of " + in_quotes(name) + " have changed, from " +
                      in_quotes(row.parameters) + " to " + in_quotes(parameters_as_text(*changed)) +
                      ". Record the launches again, with --run --write-launches");
  const auto fits = [](const parameter& a, const std::string& b) { return a.size == b.size(); };
  const std::vector<std::string>& given = row.request.arguments;
  if (!found.empty() &&
      !std::equal(found[0]->parameters.begin(), found[0]->parameters.end(), given.begin(), given.end(), fits))
    throw audit_error(row.place + "the row's arguments do not have the sizes of its parameters");
  return found;
}

/// A variable that the build lacks becomes a plain buffer.
inline void bind_variables(launch_request& request, const std::string& place) {
  for (allocation& it : request.buffers) {
    if (it.symbol.empty()) continue;
    const std::string name = lasting_name(std::exchange(it.symbol, {}));
    for (const elf_file::symbol* own : request.module->variables) {
      if (lasting_name(own->name) != name) continue;
      if (own->header.st_size != it.size)
        throw audit_error(place + "the size of the variable " + in_quotes(name) +
                          " has changed. Record the launches again, with --run --write-launches");
      it.symbol = own->name;
    }
  }
}

/// Every row is checked before any is run. `kernels` must outlive the state.
inline void replay(recording_file& recorded, const std::vector<kernel>& kernels, program_state& state) {
  std::vector<std::pair<recording_file::row*, std::size_t>> picked;  // with the number of kernels that fit
  for (recording_file::row& row : recorded.rows) {
    if (!state.is_picked(row.symbol) || row.count == 0) continue;
    const auto found = row.parameters == "unknown" ? std::vector<const kernel*>() : kernels_for(row, kernels);
    picked.emplace_back(&row, found.size());
    if (found.size() != 1) continue;
    row.request.module = &state.modules.load(found[0]->file->bytes, 0);
    row.request.code = &row.request.module->kernel_named(found[0]->symbol);
    bind_variables(row.request, row.place);
  }
  recorded_memory memory;
  for (const auto& [row, fitting] : picked) {
    state.current_kernel = row->symbol;
    distinct_launch& it = fitting == 1 ? state.log.audit(row->request, memory, true)
                                       : state.log.skip(row->symbol, row->request.shape,
                                                        fitting == 0 ? "this file has no such kernel"
                                                                     : "this file has several kernels of that name");
    for (long long i = 1; i < row->count; ++i) state.log.note(it);
  }
}

}  // namespace coalescing::detail::auditing::programs
