// A program for coalesce-audit --run. Its first argument names what it does.
#include "runtime_scenarios.cuh"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <functional>
#include <map>
#include <string>

namespace {

/// One kernel makes the indices of the next, with each of these strides.
void gather_by(std::vector<int> strides) {
  int *const order = upload(counting(64)), *const in = upload(counting(4096)), *const out = upload(counting(64));
  for (const int stride : strides) {
    OK(cudaMemcpyToSymbol(multiplier, &stride, sizeof stride));
    make_order<<<2, 32>>>(order);
    gather<<<2, 32>>>(out, in, order);
    EXPECT(download(out, 64)[63] == 63 * stride * STRIDE);
  }
}

void launch_then(const std::function<void()>& action) {
  int* const data = upload(counting(64));
  add<<<1, 32>>>(data, 1);
  add<<<2, 32>>>(data, 1);
  std::puts("launched");
  std::fflush(stdout);
  action();
}

void after_free() {
  int* const data = upload(counting(32));
  add<<<1, 32>>>(data, 1);
  OK(cudaFree(data));
  add<<<1, 32>>>(data, 1);
}

void one_buffer_twice() {
  int* const data = upload(counting(65));
  shift<<<2, 32>>>(upload(counting(65)), data);
  shift<<<2, 32>>>(data, data);
}

void unknown_result() {
  int* const data = upload(counting(32));
  add<<<1, 32>>>(data, 1);
  read_clock<<<1, 32>>>(data);
  add<<<1, 32>>>(data, 2);
  std::printf("read %d\n", download(data, 1)[0]);
  add<<<1, 32>>>(data, 3);
}

void wait_for_unknown() {
  int* const flag = upload<int>({0});
  while (download(flag, 1)[0] == 0) read_clock<<<1, 1>>>(flag);
}

/// `count` launches, of which `different` differ. In place, each also finds other data.
void repeats(int count, int different, bool is_in_place) {
  constexpr int blocks = 64, size = 256 * blocks;
  int *const in = upload(counting(size + different)), *const out = upload(counting(size + different));
  for (int i = 0; i < count; ++i) {
    if (is_in_place) add<<<blocks, 256>>>(out + i % different, 1);
    if (!is_in_place) shift<<<blocks, 256>>>(out, in + i % different);
  }
  std::printf("read %d\n", download(out + different, 1)[0]);
}

void with_child() {
  if (const pid_t child = fork(); child != 0) waitpid(child, nullptr, 0);
  add<<<1, 32>>>(upload(counting(32)), 1);
}

}  // namespace

int main(int argc, char** argv) {
  const auto number = [&](int at) { return at < argc ? std::atoi(argv[at]) : 1; };
  const std::map<std::string, std::function<void()>> scenarios = {
      {"copies", copies},
      {"host_memory", host_memory},
      {"variables", variables},
      {"pointers_in_memory", pointers_in_memory},
      {"launches", launches},
      {"graphs", graphs},
      {"tensor_maps", tensor_maps},
      {"queries", queries},
      {"gather",
       [&] {
         gather_by({number(2), number(3), number(2)});
       }},
      {"overrun", [] { shift<<<1, 32>>>(upload(counting(32)), upload(counting(32))); }},
      {"host_pointer", [] { add<<<1, 32>>>(counting(32).data(), 1); }},
      {"after_free", after_free},
      {"one_buffer_twice", one_buffer_twice},
      {"unknown_result", unknown_result},
      {"wait_for_unknown", wait_for_unknown},
      {"repeats", [&] { repeats(number(2), number(3), number(4) == 0); }},
      {"child", with_child},
      {"exit", [] { launch_then([] { std::exit(7); }); }},
      {"crash", [] { launch_then([] { std::raise(SIGKILL); }); }},
      {"hang", [] { launch_then([] { std::signal(SIGTERM, SIG_IGN), sleep(600); }); }},
      {"lacking", [] { launch_then([] { cudaIpcCloseMemHandle(nullptr); }); }},
      {"nothing", [] {}}};
  scenarios.at(argc > 1 ? argv[1] : "gather")();
}
