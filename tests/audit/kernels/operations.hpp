// Operations on three words, each as the GPU does it and as plain C++ does, and seeded expressions made of them.
// nvcc turns them into most of the opcodes that can reach an address, and the host gives the expected values.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <cstring>

#ifdef __CUDACC__
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#define OPERATION __host__ __device__ __forceinline__
#else
#define OPERATION inline
#endif

#ifdef __CUDA_ARCH__
#define EITHER(on_device, on_host) (on_device)
#else
#define EITHER(on_device, on_host) (on_host)
#endif

namespace operations {

using u32 = std::uint32_t;
using u64 = unsigned long long;
using i64 = long long;

template <class Number>
OPERATION Number least(Number a, Number b) {
  return a < b ? a : b;
}
template <class Number>
OPERATION Number most(Number a, Number b) {
  return a < b ? b : a;
}
OPERATION u64 wide(u32 high, u32 low) { return u64{high} << 32 | low; }
OPERATION u32 folded(u64 value) { return u32(value) ^ u32(value >> 32) * 3; }

/// A float of moderate size with a fraction, and the bits of a float.
OPERATION float real(u32 a) { return float(int(a) >> 8) / 64; }
OPERATION u32 bits(float value) {
  u32 word = 0;
  std::memcpy(&word, &value, sizeof word);
  return word;
}

/// The sum of `term(i)` for i below `count`.
template <class Term>
u32 sum(int count, Term term) {
  u32 total = 0;
  for (int i = 0; i < count; ++i) total += u32(term(i));
  return total;
}
inline int byte(u32 a, int i) { return int(a >> 8 * i & 255); }

OPERATION u32 arithmetic(int which, u32 a, u32 b, u32 c) {
  switch (which) {
    case 0: return a + b - c;
    case 1: return a * b + c;
    case 2: return (a << 3) + b;
    case 3: return a / (b | 1);
    case 4: return int(a >> 1) % (int(b) >> 20 | 1);
    case 5: return int(a) / 7 + int(b) / 8 + c % 10;
    case 6: return least(a, b) ^ most(int(a), int(c));
    case 7: return least(least(int(a), int(b)), int(c));
    case 8: return most(a + b, c);
    case 9: return most(most(int(a), int(b)), 0);
    case 10: return int(a | 1) < 0 ? -(a | 1) : a | 1;
    case 11: return u32(u64{a} * b >> 32) + c;
    case 12: return u32(i64{int(a)} * int(b) >> 32);
    case 13: return u32(short(a) * int(static_cast<signed char>(b >> 8)));
    case 14: return static_cast<unsigned short>(a) / (static_cast<unsigned short>(b) | 1);
    case 15: return EITHER(__sad(a, b, c), u32(std::llabs(i64{int(a)} - int(b))) + c);
    case 16: return EITHER(__umul24(a, b), (a & 0xffffff) * (b & 0xffffff));
    case 17: return EITHER(__dp4a(a, b, c), c + sum(4, [&](int i) { return byte(a, i) * byte(b, i); }));
    case 18: return EITHER(__hadd(int(a), int(b)), u32((i64{int(a)} + int(b)) >> 1));
    default: return most(least(short(a), short(b)), short(c));
  }
}

OPERATION u32 bitwise(int which, u32 a, u32 b, u32 c) {
  switch (which) {
    case 0: return (a & b) ^ ~c;
    case 1: return (a | ~b) & (c ^ a);
    case 2: return a << (b & 31);
    case 3: return (a >> (b & 31)) + (int(c) >> (b >> 27));
    case 4: return int(a << 7) >> 19;
    case 5: return a & ((1U << (b & 31)) - 1);
    case 6: return (a & 0xff00) << 8 | (b >> 24) | (c & 0xff) << 8;
    case 7: return EITHER(__popc(a), __builtin_popcount(a));
    case 8: return EITHER(__clz(a), a == 0 ? 32 : __builtin_clz(a));
    case 9: return EITHER(__ffs(a), __builtin_ffs(int(a)));
    case 10: return EITHER(__brev(a), sum(32, [&](int i) { return (a >> i & 1) << (31 - i); }));
    case 11: return EITHER(__funnelshift_l(a, b, c), u32(wide(b, a) << (c & 31) >> 32));
    case 12: return EITHER(__funnelshift_rc(a, b, c & 63), u32(wide(b, a) >> least(c & 63, 32U)));
    case 13:
      return EITHER(__byte_perm(a, b, c & 0x7777),
                    sum(4, [&](int i) { return (wide(b, a) >> 8 * (c >> 4 * i & 7) & 255) << 8 * i; }));
    case 14: return a < b ? c : a;
    case 15: return (int(a) >= int(b) && c != 0) || (a & 4) != 0 ? b : 5;
    case 16: return u32(a == b) + u32((int(a) < 0) != (b > c)) * 2;
    default: return (a & 1 ? b : 1) + (a & 2 ? c : 2) + (a & 4 ? b * c : 3) + (a & 8 ? 7 : b) + (a & 16 ? c >> 1 : 9);
  }
}

OPERATION u32 double_width(int which, u32 a, u32 b, u32 c) {
  const u64 x = wide(a, b), y = wide(c, a);
  switch (which) {
    case 0: return folded(x + y + c);
    case 1: return folded(x - y - b);
    case 2: return folded(x * y + b);
    case 3: return folded(i64{int(a)} * int(b) + y);
    case 4: return folded(x / (y >> (b & 63) | 1));
    case 5: return folded(i64(x | 1) % (i64(y) >> (b & 31) | 3));
    case 6: return folded(x << (c & 63)) + folded(x >> (a & 63));
    case 7: return folded(i64(x) >> (c & 63));
    case 8: return folded((x << 5) + y) + folded((u64(i64{int(a)}) << 2) + y);
    case 9: return folded(least(x, y)) + folded(most(i64(x), i64(y)));
    case 10: return u32(x <= y) + 2 * u32(i64(x) > i64(y)) + 4 * u32(x == y);
    case 11: return folded(x / 1000) + folded(i64(y) / 12) + folded(i64(x) / 16);
    default: return folded(i64(x | 1) < 0 ? -(x | 1) : x | 1);
  }
}

/// No product here feeds a sum, since nvcc would fuse the two and the host would not.
OPERATION u32 floating(int which, u32 a, u32 b, u32 c) {
  const float x = real(a), y = real(b), z = real(c);
  switch (which) {
    case 0: return bits(x - y);
    case 1: return bits(x * y);
    case 2: return bits(fmaf(x, -y, z));
    case 3: return bits(x / (fabsf(y) + 1));
    case 4: return bits(sqrtf(fabsf(x)));
    case 5: return int(x) + int(floorf(y)) * 3 + int(ceilf(z)) * 5;
    case 6: return bits(rintf(x) + truncf(y)) + u32(int(roundf(z)));
    case 7: return bits(fminf(x, fmaxf(y, z)));
    case 8: return x < y || !(y >= z) ? a : b;
    case 9: return bits(float(a)) ^ bits(float(i64(wide(b, c))));
    case 10: return folded(i64(double(int(a)) / (double(b) + 1) * 1024));
    case 11: return bits(float(fma(double(x), double(y), sqrt(double(c)))));
    case 12: return double(x) > double(int(b)) ? u32(fabs(floor(double(z)))) : 1;
    case 13: return bits(EITHER(__saturatef(x), least(most(x, 0.0F), 1.0F)));
    case 14: return int(EITHER(__half2float(__hadd(__int2half_rn(a & 511), __float2half(2))), (a & 511) + 2));
    default:
      return int(
          EITHER(__bfloat162float(__hmul(__int2bfloat16_rn(a & 15), __float2bfloat16(b & 7))), (a & 15) * (b & 7)));
  }
}

inline constexpr int count = 20 + 18 + 13 + 16;

OPERATION u32 apply(int which, u32 a, u32 b, u32 c) {
  if (which < 20) return arithmetic(which, a, b, c);
  if (which < 38) return bitwise(which - 20, a, b, c);
  if (which < 51) return double_width(which - 38, a, b, c);
  return floating(which - 51, a, b, c);
}

/// Three words that differ by lane, and three that do not, which the compiler keeps in uniform registers.
struct inputs {
  u32 word[6];
};

OPERATION constexpr u32 next(u32 seed) { return (seed ^ seed >> 15) * 0x2c1b3c6dU + 0x297a2d39U; }

/// A tree of operations that `Seed` chooses. Its leaves are inputs and constants.
template <u32 Seed, int Depth>
OPERATION u32 expression(const inputs& in) {
  constexpr u32 choice = next(next(Seed)) >> 8;
  if constexpr (Depth == 0) {
    return choice % 8 < 6 ? in.word[choice % 8 % 6] : choice >> choice % 23;
  } else {
    return apply(choice % count, expression<next(Seed + 1), Depth - 1>(in), expression<next(Seed + 2), 0>(in),
                 expression<next(Seed + 3), Depth - 1>(in));
  }
}

#ifndef GENERATED_EXPRESSIONS
#define GENERATED_EXPRESSIONS 26
#endif
#ifndef GENERATED_SEED
#define GENERATED_SEED 1
#endif
inline constexpr int cases = 2 * count + GENERATED_EXPRESSIONS;

/// Each operation on the lanes' words, each on the uniform words, and then the expressions.
template <int Case>
OPERATION u32 value_of(const inputs& in) {
  if constexpr (Case < 2 * count) {
    constexpr int first = Case / count * 3;
    return apply(Case % count, in.word[first], in.word[first + 1], in.word[first + 2]);
  } else {
    return expression<GENERATED_SEED * 100000 + Case, 2>(in);
  }
}

}  // namespace operations
