// What coalesce-audit and a program say to each other. The program's side is the stand-in or the recorder.
//
// Each process has its own connection. It sends a topic and its values, and waits for the `reply`. Until that comes,
// the command may ask it about memory.
#pragma once

#include <coalesce/audit/program/channel.hpp>

#include <array>

namespace coalescing::detail::auditing::programs {

inline constexpr const char* socket_variable = "COALESCE_AUDIT_SOCKET";
inline constexpr const char* toolkit_variable = "COALESCE_AUDIT_TOOLKIT";  // where the recorder may find CUPTI
inline constexpr int protocol_version = 1;

using address = std::uint64_t;
using launch_extent = std::array<unsigned, 3>;

enum class topic : int {
  // From either library.
  hello,        // protocol_version -> the architecture and the name of the GPU to stand in for
  reply,        //
  load_module,  // a fatbin or a cubin, names of managed variables, their addresses -> the module's number
  launch,       // launch_header, the kernel's symbol, the bytes of each argument -> nothing
  skipped,      // why a launch is not audited, the kernel's symbol. No reply
  give_up,      // why the program cannot go on. No reply

  // From the stand-in.
  describe_kernel,  // module, symbol -> kernel_facts, the parameters' offsets, their sizes
  find_variable,    // module, symbol -> range
  allocate,         // range, whose start is 0 for device memory -> range
  release,          // address -> range, as it was
  locate,           // address -> range
  write,            // address, bytes -> whether they are in one allocation
  read,             // address, size -> likewise, the bytes
  copy,             // to, from, size -> likewise
  fill,             // address, size, a pattern of bytes -> likewise
  reset,            // -> nothing
  clock,            // -> the forecast microseconds of the launches so far

  // From the command.
  peek,         // address, size -> the bytes, or none if they cannot be read
  poke,         // address, bytes. No reply
  wipe,         // range, to be filled with zeros. No reply
  find_ranges,  // addresses -> the allocations that hold any of them
  find_globals  // the symbols of variables in the module of this launch -> a range for each
};

enum class residence : int {
  none,
  device,
  variable,
  pinned,  // this and those below are in the program's own memory
  managed,
  registered
};

/// An allocation.
struct range {
  address start = 0;
  std::uint64_t size = 0;
  residence kind = residence::none;
  bool is_freed = false;

  bool holds(address at, std::uint64_t bytes = 1) const {
    return at >= start && bytes <= size && at - start <= size - bytes;
  }
  bool is_on_host() const { return kind >= residence::pinned; }
};

/// The stand-in's device memory lies above every address of the host, which therefore cannot read it by mistake.
inline constexpr address first_device_address = 1ULL << 47;
inline bool is_device_address(address it) { return it >> 47 == 1; }

/// Longer copies are cut into messages of this size.
inline constexpr std::size_t largest_piece = 1 << 20;

struct launch_shape {
  launch_extent grid{1, 1, 1}, block{1, 1, 1};
  launch_extent cluster{};  // zeros if the launch gives none
  unsigned dynamic_shared = 0;
  unsigned is_cooperative = 0;
};

struct launch_header {
  launch_shape shape;
  int module = 0;
  bool has_contents = true;  // false for a node of a graph on a GPU, where memory cannot be read between the nodes
  bool wants_reply = true;   // false if the command needs nothing of the program's memory
};

/// What `cudaFuncGetAttributes` and the occupancy calculator need.
struct kernel_facts {
  int architecture = 0, virtual_architecture = 0;
  int registers = 0, barriers = 0, most_threads = 0;
  std::uint64_t shared_bytes = 0, constant_bytes = 0, local_bytes = 0;
  launch_extent cluster{};
};

}  // namespace coalescing::detail::auditing::programs
