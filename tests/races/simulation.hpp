// Runs all threads of some blocks of a plain kernel in lockstep, and notes who touches each word, and when.
#pragma once

#include <climits>
#include <set>
#include <unordered_map>

#include "plain_kernel.hpp"

namespace plain {

/// The barriers that a block has passed, and the statements that it has run.
struct moment {
  int block_barriers, all_barriers, time;
};

struct touch {
  int step, thread;
  long long block;
  bool writes, is_atomic;
  moment begins, ends;  // a copy ends when its thread has waited for it

  /// For an `other` that does not begin earlier.
  bool races_with(const touch& other) const {
    if (!(writes || other.writes) || (is_atomic && other.is_atomic)) return false;
    if (block != other.block) return true;
    if (other.begins.time < begins.time) return false;
    if (thread == other.thread) return begins.time < other.begins.time && other.begins.time < ends.time;
    return thread / 32 == other.thread / 32 ? other.begins.all_barriers <= ends.all_barriers
                                            : other.begins.block_barriers <= ends.block_barriers;
  }
};

inline constexpr long long any_word = LLONG_MIN;

struct launch {
  long long n, grid;
  std::vector<long long> blocks;   // those that are run
  int free_turns;                  // each three bits are the turns of one loop that has no counter
  int data;                        // 0 or 1 in all threads; `mixed_data`; or `all_data`, which runs each step with both
  long long only_word = any_word;  // that is noted
};
inline constexpr int mixed_data = 2;
inline constexpr int all_data = 3;

class simulation {
 public:
  simulation(const kernel& it, const launch& how) : kernel_(it), how_(how) {
    now_['n'] = how.n;
    now_['g'] = how.grid;
    for (const long long block : how.blocks) {
      now_['b'] = block;
      clock_ = {};
      free_turns_ = how.free_turns;
      copies_.assign(it.threads, {});
      run(it.body, std::vector<bool>(it.threads, true));
      ++blocks_run_;
    }
  }

  /// `wanted` takes the word and the two touches.
  template <class Wanted>
  bool has_race(Wanted wanted) const {
    for (const auto& [place, numbers] : words_)
      for (const int a : numbers)
        if (touches_[a].writes)
          for (const int b : numbers)
            if ((touches_[a].races_with(touches_[b]) && wanted(place >> 8, touches_[a], touches_[b])) ||
                (touches_[b].races_with(touches_[a]) && wanted(place >> 8, touches_[b], touches_[a])))
              return true;
    return false;
  }

  /// `wanted` takes the word and the read. Atomics read, and initialize nothing.
  template <class Wanted>
  bool reads_unwritten(Wanted wanted) const {
    std::set<long long> written;
    note_written(kernel_.body, written);
    for (const auto& [place, numbers] : words_) {
      if ((place & 3) >= first_global || written.count(place & 3) == 0) continue;
      for (const int number : numbers) {
        if (touches_[number].writes && !touches_[number].is_atomic) break;
        if (wanted(place >> 8, touches_[number])) return true;
      }
    }
    return false;
  }

 private:
  struct pending_copy {
    int touch, groups;
  };

  static void note_written(const std::vector<statement>& body, std::set<long long>& buffers) {
    for (const statement& it : body) {
      if (it.is_access() && it.is != sort::load) buffers.insert(it.buffer);
      note_written(it.body, buffers);
    }
  }

  void run(const std::vector<statement>& body, const std::vector<bool>& active) {
    for (const statement& it : body) {
      ++clock_.time;
      clock_.block_barriers += it.is == sort::sync_threads ? 1 : 0;
      clock_.all_barriers += it.is == sort::sync_threads || it.is == sort::sync_warp ? 1 : 0;
      std::vector<bool> inside = active;
      for (now_['t'] = 0; now_['t'] < kernel_.threads; ++now_['t']) {
        if (!active[now_['t']]) continue;
        if (it.is_access()) access(it);
        if (it.is == sort::commit || it.is == sort::wait) commit_or_wait(it);
        if (it.is == sort::branch) inside[now_['t']] = it.guard.at(now_) != 0;
      }
      if (it.is == sort::branch && std::count(inside.begin(), inside.end(), true) != 0) run(it.body, inside);
      if (it.is >= sort::fixed_loop && it.is <= sort::any_loop) loop(it, active);
    }
  }

  void loop(const statement& it, const std::vector<bool>& active) {
    const long long turns = it.is == sort::fixed_loop   ? it.turns
                            : it.is == sort::range_loop ? it.end.at(now_)
                                                        : free_turns_ & 7;
    if (it.is == sort::any_loop) free_turns_ >>= 3;
    for (now_[it.counter] = 0; now_[it.counter] < turns; ++now_[it.counter]) run(it.body, active);
  }

  void commit_or_wait(const statement& it) {
    std::vector<pending_copy> left;
    for (pending_copy copy : copies_[now_['t']]) {
      copy.groups += it.is == sort::commit ? 1 : 0;
      it.is == sort::wait&& copy.groups > it.turns ? void(touches_[copy.touch].ends = clock_) : left.push_back(copy);
    }
    copies_[now_['t']] = left;
  }

  void access(const statement& it) {
    const bool has_range = it.uses('r');
    const int turns = it.uses('j') ? it.own_turns : 1;
    const long long first_data = how_.data == mixed_data ? now_['t'] * 7 / 5 % 2 : how_.data % all_data;
    const long long last_data = how_.data == all_data && it.uses('d') ? data_values - 1 : first_data;
    for (now_['r'] = it.begin.at(now_); !has_range || now_['r'] < it.end.at(now_); now_['r'] += it.stride.at(now_)) {
      for (now_['j'] = 0; now_['j'] < turns; ++now_['j'])
        for (now_['d'] = first_data; now_['d'] <= last_data; ++now_['d']) {
          if (it.guard.at(now_) == 0) continue;
          add(it, it.buffer, kernel_.first_word(it, now_), it.is != sort::load);
          if (it.is == sort::copy) add(it, copied_buffer, it.source.at(now_) * (it.width / 4), false);
        }
      if (!has_range) break;
    }
  }

  void add(const statement& it, int buffer, long long first_word, bool writes) {
    if (how_.only_word != any_word && (how_.only_word < first_word || how_.only_word >= first_word + it.width / 4))
      return;
    const int number = static_cast<int>(touches_.size());
    touches_.push_back({it.step, static_cast<int>(now_['t']), now_['b'], writes, it.is == sort::atomic, clock_,
                        it.is == sort::copy ? moment{INT_MAX, INT_MAX, INT_MAX} : clock_});
    if (it.is == sort::copy) copies_[now_['t']].push_back({number, 0});
    for (long long word = first_word; word < first_word + it.width / 4; ++word)
      words_[word * 256 + (buffer < first_global ? 4 * blocks_run_ : 0) + buffer].push_back(number);
  }

  const kernel& kernel_;
  launch how_;
  values now_{};
  moment clock_{};
  int free_turns_ = 0, blocks_run_ = 0;
  std::vector<std::vector<pending_copy>> copies_;
  std::vector<touch> touches_;
  std::unordered_map<long long, std::vector<int>> words_;  // by word, block and buffer
};

}  // namespace plain
