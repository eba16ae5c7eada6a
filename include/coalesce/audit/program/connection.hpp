// Serves one process of the program: its modules, its launches and, with no GPU, its memory.
#pragma once

#include <coalesce/audit/program/simulated_memory.hpp>
#include <coalesce/audit/program/state.hpp>

namespace coalescing::detail::auditing::programs {

class connection {
 public:
  channel line;

  connection(int socket, program_state& state)
      : line(socket),
        state_(state),
        memory_(line, state.log.settings.zero_memory),
        results_(state.log.settings, state.budget) {
    results_.on_unknown_to_host = [this](long long launch) { mislead(launch); };
  }

  /// Handles the next message.
  void serve() {
    message it = line.receive();
    ++memory_.turn;
    switch (const auto what = it.take<topic>()) {
      case topic::hello:
        if (it.take<int>() != protocol_version)
          throw audit_error("the command and its libraries are of different versions. Install them anew");
        return reply(state_.architecture, state_.gpu_name);
      case topic::give_up: throw audit_error(it.take<std::string>());
      case topic::load_module: return load_module(it);
      case topic::describe_kernel: return describe_kernel(it);
      case topic::find_variable: return find_variable(it);
      case topic::launch: return launch(it);
      case topic::skipped: return skipped(it);
      case topic::allocate: return reply(range(memory_.allocate(it.take<range>())));
      case topic::release: return reply(memory_.release(it.take<address>()));
      case topic::locate: return locate(it.take<address>());
      case topic::reset: return reset();
      case topic::clock: return reply(microseconds_);
      default: return transfer(what, it);
    }
  }

 private:
  struct module_instance {
    loaded_module* code = nullptr;
    std::string problem;  // if there is no code
    std::optional<std::vector<allocation>> variables;
  };

  template <class... Values>
  void reply(const Values&... values) {
    line.send(topic::reply, values...);
  }

  module_instance& module_numbered(int number) {
    if (static_cast<std::size_t>(number) >= modules_.size()) throw broken_channel();
    return modules_[number];
  }

  /// On a GPU the program runs on without a module that cannot be read, and on the stand-in it cannot.
  void load_module(message& it) {
    module_instance& added = modules_.emplace_back();
    try {
      added.code = &state_.modules.load(it.take<std::string_view>(), state_.architecture);
      if (const std::string target = added.code->file->target(); suitability(target, "") == 0)
        throw audit_error(why_unsuitable({target}, ""));
    } catch (const audit_error& problem) {
      if (!state_.has_gpu) throw;
      added = {nullptr, std::string("its module ") + problem.what(), {}};
    }
    if (!state_.has_gpu) {
      const auto symbols = it.take<std::vector<std::string>>();
      const auto places = it.take<std::vector<address>>();
      std::map<std::string, address> managed;
      for (std::size_t i = 0; i < std::min(symbols.size(), places.size()); ++i) managed[symbols[i]] = places[i];
      added.variables = memory_.allocate_variables(*added.code, managed);
    }
    reply(static_cast<int>(modules_.size()) - 1);
  }

  void describe_kernel(message& it) {
    loaded_module& code = *module_numbered(it.take<int>()).code;
    const kernel& found = code.kernel_named(it.take<std::string>());
    std::vector<std::size_t> offsets, sizes;
    for (const parameter& each : found.parameters) {
      offsets.push_back(each.offset);
      sizes.push_back(each.size);
    }
    reply(code.facts_of(found), offsets, sizes);
  }

  void find_variable(message& it) {
    const module_instance& home = module_numbered(it.take<int>());
    const auto symbol = it.take<std::string_view>();
    for (const allocation& each : *home.variables)
      if (each.symbol == symbol) return reply(range(each));
    reply(range{});
  }

  void locate(address place) {
    const allocation* const it = memory_.locate(place, 1);
    reply(it != nullptr ? range(*it) : range{});
  }

  void reset() {
    results_.flush();
    memory_.release_device_memory();
    for (const module_instance& it : modules_) simulated_memory::initialise(*it.code, *it.variables);
    reply();
  }

  void mislead(long long lost_by) {
    if (!state_.misled) state_.misled = {lost_by, state_.log.launches + 1};
    ++state_.blind_turns;
  }

  /// Copies and sets, in pieces.
  void transfer(topic what, message& it) {
    if (what != topic::write && what != topic::read && what != topic::copy && what != topic::fill)
      throw broken_channel();
    const auto start = it.take<address>();
    const address to = what == topic::read ? 0 : start, from = what == topic::copy   ? it.take<address>()
                                                               : what == topic::read ? start
                                                                                     : 0;
    const auto given = what == topic::write ? it.take<std::string_view>() : std::string_view();
    const std::uint64_t size = what == topic::write ? given.size() : it.take<std::uint64_t>();
    const allocation *const target = memory_.locate(to, size), *const source = memory_.locate(from, size);
    if ((what != topic::read && target == nullptr) || (from != 0 && source == nullptr)) return reply(false);
    if ((target != nullptr && simulated(*target).pending_uses != 0) ||
        (source != nullptr && simulated(*source).pending_writes != 0))
      results_.flush();

    if (target != nullptr && !target->is_on_host()) state_.log.l2.use({to, to + size, static_cast<double>(size)});
    if (what == topic::write) simulated(*target).write(to - target->start, given, {});
    if (what == topic::fill) fill(*target, to - target->start, size, it.take<std::string>());
    std::string last;
    for (std::uint64_t done = 0; source != nullptr && done < size; done += largest_piece) {
      auto [bytes, known] =
          simulated(*source).read(from - source->start + done, std::min<std::uint64_t>(size - done, largest_piece));
      if (target != nullptr) simulated(*target).write(to - target->start + done, bytes, known);
      if (const long long lost_by = simulated(*source).lost_by;
          lost_by != 0 && known.find(written_buffer::unknown) != std::string::npos) {
        if (target != nullptr) simulated(*target).lost_by = lost_by;
        if (target == nullptr || target->is_on_host()) mislead(lost_by);
      }
      last = std::move(bytes);
    }
    reply(true, what == topic::read ? last : std::string());
  }

  static void fill(const allocation& target, std::uint64_t offset, std::uint64_t size, std::string pattern) {
    if (pattern.empty()) throw broken_channel();
    while (pattern.size() < std::min<std::uint64_t>(size, largest_piece)) pattern += pattern;
    for (std::uint64_t done = 0; done < size; done += pattern.size())
      simulated(target).write(offset + done, std::string_view(pattern).substr(0, size - done), {});
  }

  void skipped(message& it) {
    const auto reason = it.take<std::string>(), symbol = it.take<std::string>();
    if (state_.is_picked(symbol)) ++state_.skipped[{symbol, reason}];
  }

  void launch(message& it) {
    const auto header = it.take<launch_header>();
    const auto symbol = it.take<std::string>();
    module_instance& home = module_numbered(header.module);
    launch_request request{home.code, nullptr, header.shape, it.take<std::vector<std::string>>(), {}};
    const bool is_picked = state_.is_picked(symbol);
    state_.current_kernel = symbol;
    if (!state_.has_gpu) {
      simulate(request, home, symbol, is_picked);
    } else if (is_picked) {
      record(request, home, symbol, header.has_contents);
    } else {
      ++state_.log.launches;
    }
    if (header.wants_reply) reply();
  }

  void simulate(launch_request& request, const module_instance& home, const std::string& symbol, bool is_picked) {
    request.code = &home.code->kernel_named(symbol);
    request.buffers = *home.variables;
    request.add_argument_buffers(memory_);
    const distinct_launch* audited = nullptr;
    try {
      audited = &state_.log.audit(request, memory_, is_picked);
    } catch (const stale_contents&) {
      results_.flush();
      audited = &state_.log.audit(request, memory_, is_picked);
    }
    if (audited->count == 1) state_.blind_turns = 0;
    if (audited->found.time) microseconds_ += audited->found.time->microseconds;
    results_.add(std::move(request), *audited, state_.log.launches);
  }

  void record(launch_request& request, module_instance& home, const std::string& symbol, bool has_contents) {
    try {
      if (home.code == nullptr) throw audit_error(home.problem);
      request.code = &home.code->kernel_named(symbol);
      const std::vector<parameter>& wanted = request.code->parameters;
      const auto fits = [](const parameter& a, const std::string& b) { return a.size == b.size(); };
      if (!std::equal(wanted.begin(), wanted.end(), request.arguments.begin(), request.arguments.end(), fits))
        throw audit_error("the driver and the module differ on its parameters");
    } catch (const audit_error& problem) {
      state_.log.skip(symbol, request.shape, problem.what());
      return;
    }
    gpu_memory memory(line, has_contents);
    if (!home.variables) find_globals(home);
    for (const allocation& it : *home.variables) request.buffers.push_back(memory.allocation_for(it, it.symbol));
    request.add_argument_buffers(memory);
    state_.log.audit(request, memory, true);
  }

  void find_globals(module_instance& home) {
    std::vector<std::string_view> symbols;
    for (const elf_file::symbol* it : home.code->variables) symbols.push_back(it->name);
    const auto places = ask(line, topic::find_globals, symbols).take<std::vector<range>>();
    home.variables.emplace();
    for (std::size_t i = 0; i < std::min(places.size(), symbols.size()); ++i)
      if (places[i].size != 0) home.variables->push_back({places[i], symbols[i], nullptr});
  }

  program_state& state_;
  simulated_memory memory_;
  results_queue results_;
  std::deque<module_instance> modules_;
  double microseconds_ = 0;
};

}  // namespace coalescing::detail::auditing::programs
