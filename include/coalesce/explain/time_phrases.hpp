// An estimate of time in words, for descriptions and audits alike.
#pragma once

#include <coalesce/forecast/estimate.hpp>

#include <ostream>

namespace coalescing {
namespace detail {

/// An excess is called free if it costs less than this share of the time, which is about the error of a good forecast.
inline constexpr double free_share = 0.05;

inline const char* name_of(bottleneck it) {
  const char* const names[] = {
      "DRAM",    "L2",         "L1",         "shared memory", "constant memory", "atomics on a few lines",
      "latency", "the launch", "arithmetic", "occupancy"};
  return names[static_cast<int>(it)];
}

/// With about three digits and no exponent. It is made from integers, since the locale may write a comma for the point.
inline std::string rounded_figure(double value) {
  const std::size_t decimals = value < 9.995 ? 2 : value < 99.95 ? 1 : 0;
  std::string digits = std::to_string(std::llround(std::clamp(value, 0.0, 1e18) * std::pow(10, decimals)));
  if (decimals == 0) return digits;
  digits.insert(0, decimals + 1 - std::min(digits.size(), decimals + 1), '0');
  return digits.insert(digits.size() - decimals, ".");
}

inline std::string microseconds_phrase(double microseconds) { return rounded_figure(microseconds) + " us"; }

inline const char* name_of(l2_state it) {
  return it == l2_state::warm ? "warm" : it == l2_state::cold ? "cold" : "inherited";
}

inline std::string time_sentence(const estimate& it) {
  const std::string occupancy =
      it.limited_by == bottleneck::occupancy ? " (" + std::to_string(std::lround(100 * it.occupancy)) + "%)" : "";
  const std::string range = it.most_microseconds - it.least_microseconds < free_share * it.microseconds
                                ? ""
                                : " Data that is not given may make it " + rounded_figure(it.least_microseconds) +
                                      " to " + microseconds_phrase(it.most_microseconds) + ".";
  const char* const l2[] = {"with a warm L2", "with a cold L2", "with what earlier launches left in L2"};
  return "About " + microseconds_phrase(it.microseconds) + " on " + it.gpu + ", limited by " + name_of(it.limited_by) +
         occupancy + "." + range + " This is an estimate" +
         (it.is_whole ? ", " + std::string(l2[static_cast<int>(it.l2_at_start)]) + "."
                      : " of memory time, not a proof.");
}

inline std::string traffic_sentence(const estimate& it) {
  const auto megabytes = [](double read, double written) {
    return rounded_figure(read / 1e6) + " MB read and " + rounded_figure(written / 1e6) + " written";
  };
  return "DRAM: " +
         (it.fits_l2 ? "nothing, as the data fits L2" : megabytes(it.dram_bytes_read, it.dram_bytes_written)) +
         ". L2: " + megabytes(it.l2_bytes_read, it.l2_bytes_written) +
         ". Cycles: " + rounded_figure(it.l1_cycles / 1e6) + " million in L1 and " +
         rounded_figure(it.shared_cycles / 1e6) + " million in shared memory.";
}

/// Describes what an instruction's excess costs in time.
inline std::string stake_sentence(const estimate& all, double at_stake) {
  const double together = all.microseconds - all.microseconds_without_excess;
  if (together < free_share * all.microseconds)
    return "This excess is free: the kernel is limited by " + std::string(name_of(all.limited_by)) +
           ", and would take about as long without it.";
  const std::string of_all = "all the kernel's excess costs about " + microseconds_phrase(together);
  if (at_stake < free_share * all.microseconds)
    return "This excess is nearly free while the others remain, at about " + microseconds_phrase(at_stake) + "; " +
           of_all + ".";
  return "This excess costs about " + microseconds_phrase(at_stake) + " of " + microseconds_phrase(all.microseconds) +
         "; " + of_all + ".";
}

/// The same in a few words.
inline std::string stake_phrase(const estimate& all, double at_stake) {
  if (all.microseconds - all.microseconds_without_excess < free_share * all.microseconds)
    return "free: limited by " + std::string(name_of(all.limited_by));
  if (at_stake < free_share * all.microseconds) return "nearly free while the other excess remains";
  return "costs about " + microseconds_phrase(at_stake) + " of " + microseconds_phrase(all.microseconds);
}

}  // namespace detail

inline std::ostream& operator<<(std::ostream& out, const estimate& it) {
  return out << detail::time_sentence(it) << ' ' << detail::traffic_sentence(it);
}

}  // namespace coalescing
