// Copies and sets, in one to three dimensions. The addresses tell the direction of a copy.
#pragma once

#include <coalesce/audit/program/stand_in/modules.hpp>

namespace coalescing::detail::auditing::programs::stand_in {

/// Copies to pinned or managed memory also go through the command, which tracks the known bytes there.
inline bool copy_bytes(address to, address from, std::size_t size) {
  const bool is_to_command = is_device_address(to) || is_shared_with_kernels(to);
  if (size == 0 || to == 0 || from == 0) return size == 0;
  if (is_to_command && is_device_address(from)) return ask(topic::copy, to, from, size).take<bool>();
  if (!is_to_command && !is_device_address(from)) {
    std::memmove(pointer_to(to), pointer_to(from), size);
    return true;
  }
  const address inside = is_to_command ? to : from;
  if (size > largest_piece && !ask(topic::locate, inside).take<range>().holds(inside, size)) return false;
  for (std::size_t done = 0; done < size; done += largest_piece) {
    const std::size_t piece = std::min(size - done, largest_piece);
    message reply = is_to_command ? ask(topic::write, to + done, std::string_view(pointer_to(from + done), piece))
                                  : ask(topic::read, from + done, piece);
    if (!reply.take<bool>()) return false;
    if (!is_to_command) reply.take<std::string_view>().copy(pointer_to(to + done), piece);
  }
  return true;
}

/// A box of bytes within pitched memory.
struct pitched_box {
  address start;
  std::size_t pitch, rows;

  pitched_box(const void* pointer, std::size_t its_pitch) : start(address_of(pointer)), pitch(its_pitch), rows(0) {}
  pitched_box(const cudaPitchedPtr& it, cudaPos at)
      : start(address_of(it.ptr) + at.x + it.pitch * (at.y + it.ysize * at.z)), pitch(it.pitch), rows(it.ysize) {}

  address row(std::size_t y, std::size_t z) const { return start + pitch * (y + rows * z); }
  bool is_too_narrow(cudaExtent size) const { return size.height > 1 && size.width > pitch; }
};

template <class Action>
cudaError_t for_each_row(cudaExtent size, Action action) {
  for (std::size_t z = 0; z < size.depth && size.width != 0; ++z)
    for (std::size_t y = 0; y < size.height; ++y)
      if (!action(y, z)) return noted(cudaErrorInvalidValue);
  return cudaSuccess;
}

inline stream_work copying(pitched_box to, pitched_box from, cudaExtent size) {
  return [=] {
    if (to.is_too_narrow(size) || from.is_too_narrow(size)) return noted(cudaErrorInvalidPitchValue);
    return for_each_row(size, [&](auto y, auto z) { return copy_bytes(to.row(y, z), from.row(y, z), size.width); });
  };
}

inline stream_work copying(void* to, const void* from, std::size_t size) {
  return copying({to, 0}, {from, 0}, {size, 1, 1});
}

inline stream_work copying(const cudaMemcpy3DParms& it) {
  if (it.dstArray != nullptr) return [] { return cudaSuccess; };
  if (it.srcArray != nullptr) lacks("cudaMemcpy3D from an array");
  return copying({it.dstPtr, it.dstPos}, {it.srcPtr, it.srcPos}, it.extent);
}

inline stream_work filling(pitched_box to, const std::string& pattern, cudaExtent size) {
  return [=] {
    if (to.is_too_narrow(size)) return noted(cudaErrorInvalidValue);
    return for_each_row(size, [&](std::size_t y, std::size_t z) {
      return ask(topic::fill, to.row(y, z), size.width, pattern).take<bool>();
    });
  };
}
inline stream_work filling(pitched_box to, int byte, cudaExtent size) {
  return filling(to, std::string(1, static_cast<char>(byte)), size);
}

/// `make` gives the copy, from the address within the variable.
template <class Make>
stream_work at_symbol(const void* symbol, std::size_t offset, std::size_t size, Make make) {
  const range it = variable_at(symbol);
  if (it.size == 0) return [] { return noted(cudaErrorInvalidSymbol); };
  if (!it.holds(it.start + offset, size)) return [] { return noted(cudaErrorInvalidValue); };
  return make(pointer_to(it.start + offset));
}
inline stream_work copying_to_symbol(const void* symbol, const void* from, std::size_t size, std::size_t offset) {
  return at_symbol(symbol, offset, size, [&](void* to) { return copying(to, from, size); });
}
inline stream_work copying_from_symbol(void* to, const void* symbol, std::size_t size, std::size_t offset) {
  return at_symbol(symbol, offset, size, [&](void* from) { return copying(to, from, size); });
}

// NOLINTBEGIN(misc-definitions-in-headers)
extern "C" {

cudaError_t cudaMemcpy(void* to, const void* from, size_t size, cudaMemcpyKind) { return copying(to, from, size)(); }
cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t size, cudaMemcpyKind, cudaStream_t stream) {
  return enqueue(stream, copying(to, from, size));
}
cudaError_t cudaMemcpyPeer(void* to, int, const void* from, int, size_t size) { return copying(to, from, size)(); }
cudaError_t cudaMemcpyPeerAsync(void* to, int, const void* from, int, size_t size, cudaStream_t stream) {
  return enqueue(stream, copying(to, from, size));
}

cudaError_t cudaMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height,
                         cudaMemcpyKind) {
  return copying({to, to_pitch}, {from, from_pitch}, {width, height, 1})();
}
cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                              size_t height, cudaMemcpyKind, cudaStream_t stream) {
  return enqueue(stream, copying({to, to_pitch}, {from, from_pitch}, {width, height, 1}));
}
cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms* it) { return copying(*it)(); }
cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms* it, cudaStream_t stream) {
  return enqueue(stream, copying(*it));
}

cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* from, size_t size, size_t offset, cudaMemcpyKind) {
  return copying_to_symbol(symbol, from, size, offset)();
}
cudaError_t cudaMemcpyToSymbolAsync(const void* symbol, const void* from, size_t size, size_t offset, cudaMemcpyKind,
                                    cudaStream_t stream) {
  return enqueue(stream, copying_to_symbol(symbol, from, size, offset));
}
cudaError_t cudaMemcpyFromSymbol(void* to, const void* symbol, size_t size, size_t offset, cudaMemcpyKind) {
  return copying_from_symbol(to, symbol, size, offset)();
}
cudaError_t cudaMemcpyFromSymbolAsync(void* to, const void* symbol, size_t size, size_t offset, cudaMemcpyKind,
                                      cudaStream_t stream) {
  return enqueue(stream, copying_from_symbol(to, symbol, size, offset));
}

cudaError_t cudaMemset(void* to, int byte, size_t size) { return filling({to, 0}, byte, {size, 1, 1})(); }
cudaError_t cudaMemsetAsync(void* to, int byte, size_t size, cudaStream_t stream) {
  return enqueue(stream, filling({to, 0}, byte, {size, 1, 1}));
}
cudaError_t cudaMemset2D(void* to, size_t pitch, int byte, size_t width, size_t height) {
  return filling({to, pitch}, byte, {width, height, 1})();
}
cudaError_t cudaMemset2DAsync(void* to, size_t pitch, int byte, size_t width, size_t height, cudaStream_t stream) {
  return enqueue(stream, filling({to, pitch}, byte, {width, height, 1}));
}
cudaError_t cudaMemset3D(cudaPitchedPtr to, int byte, cudaExtent size) {
  return filling({to, cudaPos{}}, byte, size)();
}
cudaError_t cudaMemset3DAsync(cudaPitchedPtr to, int byte, cudaExtent size, cudaStream_t stream) {
  return enqueue(stream, filling({to, cudaPos{}}, byte, size));
}
}
// NOLINTEND(misc-definitions-in-headers)

}  // namespace coalescing::detail::auditing::programs::stand_in
