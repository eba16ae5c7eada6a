// 3. Each thread hashes an 80-byte record of four digests. One array for each digest is only half a cure: lanes are
// still 20 bytes apart. SoA splits the record down to its twenty words.
#pragma once

#include "support/example.hpp"

namespace examples::nested_record {

struct Digest {
  unsigned v0, v1, v2, v3, v4;
};
struct Inputs {
  Digest top, bottom, left, right;
};
COALESCE_RECORD(Digest, v0, v1, v2, v3, v4);
COALESCE_RECORD(Inputs, top, bottom, left, right);

constexpr int count = 1 << 21;
constexpr int parts = 4;
constexpr int words = 20;
constexpr int threads = 256;

constexpr auto block = co::block<threads>;
constexpr auto grid = co::grid<count / threads>;
constexpr auto own = bx * co::c<threads> + tx;

constexpr auto read_record = co::load<co::global<Inputs[count]>>(own).over(block, grid);
constexpr auto read_parts =
    co::load<co::global<Digest, co::row_major<parts, count>>>(co::loop<'p', 0, parts>, own).over(block, grid);
constexpr auto read_words = co::load<co::global<Inputs, co::soa<co::row_major<count>>>>(own).over(block, grid);
constexpr auto write_hash = co::store<co::global<unsigned[count]>>(own).over(block, grid);

__host__ __device__ inline unsigned mix(unsigned hash, unsigned word) { return (hash ^ word) * 16777619U; }

__host__ __device__ inline unsigned mix(unsigned hash, Digest d) {
  return mix(mix(mix(mix(mix(hash, d.v0), d.v1), d.v2), d.v3), d.v4);
}

static __global__ void hash_records(const Inputs* records, unsigned* hashes) {
  const unsigned i = blockIdx.x * threads + threadIdx.x;
  static_assert(costs(read_record, 32, 4));
  const Inputs in = records[i];
  hashes[i] = mix(mix(mix(mix(0, in.top), in.bottom), in.left), in.right);
}

static __global__ void hash_parts(const Digest* digests, unsigned* hashes) {
  const unsigned i = blockIdx.x * threads + threadIdx.x;
  static_assert(costs(read_parts, 20, 4));
  unsigned hash = 0;
  for (int part = 0; part < parts; ++part) hash = mix(hash, digests[part * count + i]);
  hashes[i] = hash;
}

static __global__ void hash_words(const unsigned* arrays, unsigned* hashes) {
  const unsigned i = blockIdx.x * threads + threadIdx.x;
  static_assert(co::check(read_words));
  unsigned hash = 0;
  for (int word = 0; word < words; ++word) hash = mix(hash, arrays[word * count + i]);
  hashes[i] = hash;
}

// The input is one array of Element for each piece of a record.
template <class Element, void (*Kernel)(const Element*, unsigned*)>
trial prepare() {
  const device_array<unsigned> in(random_numbers<unsigned>(words * count, 1 << 30)), out(count);
  const auto launch = [=] {
    gpu::launch(Kernel, count / threads, threads, reinterpret_cast<const Element*>(in.get()), out.get());
  };
  const auto matches_cpu = [=] {
    const std::vector<unsigned> input = in.download(), hashes = out.download();
    constexpr int piece = sizeof(Element) / 4;
    return for_all(count, [&](int i) {
      unsigned hash = 0;
      for (int word = 0; word < words; ++word)
        hash = mix(hash, input[(word / piece * count + i) * piece + word % piece]);
      return hashes[i] == hash;
    });
  };
  return {launch, matches_cpu};
}

template <class Read>
constexpr auto hash_all = co::sequence(Read{}, write_hash);

template <class Read>
variant version(const char* kernel, const char* layout, Read read, trial (*prepare_trial)()) {
  return {kernel,       layout, "sectors", sum(read), {sum(read), sum(write_hash)}, forecast_of<hash_all<Read>>,
          prepare_trial};
}

inline example describe() {
  return {"An 80-byte nested record for each thread",
          {version("hash_records", "AoS", read_record, prepare<Inputs, hash_records>),
           version("hash_parts", "an array for each part", read_parts, prepare<Digest, hash_parts>),
           version("hash_words", "SoA", read_words, prepare<unsigned, hash_words>)}};
}

}  // namespace examples::nested_record
