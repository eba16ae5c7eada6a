// 1. One step of an N-body system in which a few heavy bodies pull on all the others.
// In an array of six-float structs, neighbouring lanes are 24 bytes apart. One array for each member cures it.
#pragma once

#include <cmath>

#include "support/example.hpp"

namespace examples::nbody {

struct Body {
  float x, y, z, vx, vy, vz;
};
COALESCE_RECORD(Body, x, y, z, vx, vy, vz);

constexpr int count = 1 << 22;
constexpr int heavy_count = 4;
constexpr int threads = 256;

using Structs = co::aos<co::row_major<count>>;
using Arrays = co::soa<co::row_major<count>>;

constexpr auto block = co::block<threads>;
constexpr auto grid = co::grid<count / threads>;
constexpr auto own = bx * co::c<threads> + tx;

template <class Layout>
constexpr auto read_own = co::load<co::global<const Body, Layout>>(own).over(block, grid);
template <class Layout>
constexpr auto write_own = co::store<co::global<Body, Layout>>(own).over(block, grid);
template <class Layout, float Body::*Member>
constexpr auto read_heavy =
    co::load<co::global<const Body, Layout>>(co::loop<'j', 0, heavy_count>, co::field<Member>).over(block, grid);

__host__ __device__ inline void pull(Body& body, float x, float y, float z) {
  const float dx = x - body.x, dy = y - body.y, dz = z - body.z;
  const float softened = dx * dx + dy * dy + dz * dz + 1;
  const float strength = 1000 / (softened * sqrtf(softened));
  body.vx += dx * strength;
  body.vy += dy * strength;
  body.vz += dz * strength;
}

__host__ __device__ inline Body drift(Body b) { return {b.x + b.vx, b.y + b.vy, b.z + b.vz, b.vx, b.vy, b.vz}; }

static __global__ void step_structs(const Body* in, Body* out) {
  const unsigned i = blockIdx.x * threads + threadIdx.x;
  static_assert(costs(read_own<Structs>, 24, 4));  // co::check(read_own<Structs>) would stop the build.
  Body body = in[i];
  for (int j = 0; j < heavy_count; ++j) pull(body, in[j].x, in[j].y, in[j].z);
  out[i] = drift(body);
}

struct BodyArrays {
  float x[count], y[count], z[count], vx[count], vy[count], vz[count];
};

static __global__ void step_arrays(const BodyArrays* in, BodyArrays* out) {
  const unsigned i = blockIdx.x * threads + threadIdx.x;
  static_assert(co::check(read_own<Arrays>) && co::check(write_own<Arrays>));
  Body body{in->x[i], in->y[i], in->z[i], in->vx[i], in->vy[i], in->vz[i]};
  for (int j = 0; j < heavy_count; ++j) pull(body, in->x[j], in->y[j], in->z[j]);
  body = drift(body);
  out->x[i] = body.x, out->y[i] = body.y, out->z[i] = body.z;
  out->vx[i] = body.vx, out->vy[i] = body.vy, out->vz[i] = body.vz;
}

// Member m of body i is the float at i * BodyStride + m * MemberStride.
template <class Storage, void (*Kernel)(const Storage*, Storage*), int BodyStride, int MemberStride>
trial prepare() {
  const device_array<float> in(random_numbers<float>(6 * count, 100)), out(6 * count);
  const auto launch = [=] {
    gpu::launch(Kernel, count / threads, threads, reinterpret_cast<const Storage*>(in.get()),
                reinterpret_cast<Storage*>(out.get()));
  };
  const auto matches_cpu = [=] {
    const std::vector<float> before = in.download(), after = out.download();
    const auto body = [](const std::vector<float>& floats, int i) {
      const auto at = [&](int member) { return floats[i * BodyStride + member * MemberStride]; };
      return Body{at(0), at(1), at(2), at(3), at(4), at(5)};
    };
    const auto near = [](float a, float b) { return std::fabs(a - b) < 1e-3F; };
    return for_all(count, [&](int i) {
      Body want = body(before, i);
      for (int j = 0; j < heavy_count; ++j) pull(want, body(before, j).x, body(before, j).y, body(before, j).z);
      want = drift(want);
      const Body got = body(after, i);
      return near(got.x, want.x) && near(got.y, want.y) && near(got.z, want.z) && near(got.vx, want.vx) &&
             near(got.vy, want.vy) && near(got.vz, want.vz);
    });
  };
  return {launch, matches_cpu};
}

template <class Layout>
constexpr traffic predicted{
    sum(read_own<Layout>, read_heavy<Layout, &Body::x>, read_heavy<Layout, &Body::y>, read_heavy<Layout, &Body::z>),
    sum(write_own<Layout>)};

template <class Layout>
constexpr auto step = co::sequence(read_own<Layout>, read_heavy<Layout, &Body::x>, read_heavy<Layout, &Body::y>,
                                   read_heavy<Layout, &Body::z>, write_own<Layout>);

inline example describe() {
  return {"N-body on a six-float struct",
          {{"step_structs", "AoS", "sectors", sum(read_own<Structs>), predicted<Structs>, forecast_of<step<Structs>>,
            prepare<Body, step_structs, 6, 1>},
           {"step_arrays", "SoA", "sectors", sum(read_own<Arrays>), predicted<Arrays>, forecast_of<step<Arrays>>,
            prepare<BodyArrays, step_arrays, 1, count>}}};
}

}  // namespace examples::nbody
