// The part of COALESCE_RECORD that lets a view spell `bodies(i).x`: a struct with the record's member names, whose
// types the caller chooses.
#pragma once

#include <coalesce/support/annotations.hpp>
#include <coalesce/support/for_each.hpp>

// As COALESCE_DETAIL_STEP, with nothing between the items.
#define COALESCE_DETAIL_DECLARE(Record, name, next, ...)   \
  typename CoalesceTypes::template of<&Record::name> name; \
  COALESCE_DETAIL_SECOND_OF(COALESCE_DETAIL_IF_END next, COALESCE_DETAIL_DECLARE_MORE, )(Record, next, __VA_ARGS__)
#define COALESCE_DETAIL_DECLARE_MORE(...) COALESCE_DETAIL_NEXT_DECLARATION COALESCE_DETAIL_NOTHING()()(__VA_ARGS__)
#define COALESCE_DETAIL_NEXT_DECLARATION() COALESCE_DETAIL_DECLARE

// To declare an implicit assignment operator, a compiler tries each member's, which would analyse stores that the user
// never wrote. It does so for a deleted operator too, unless that is `volatile`. The copy constructor stays implicit,
// so that the struct is an aggregate.
#if defined(__clang__) && !defined(__NVCC__)
#define COALESCE_DETAIL_NO_ASSIGNMENT                                                                        \
  _Pragma("clang diagnostic push") _Pragma("clang diagnostic ignored \"-Wdeprecated-copy\"") void operator=( \
      volatile coalesce_named&) = delete;                                                                    \
  _Pragma("clang diagnostic pop")
#else
#define COALESCE_DETAIL_NO_ASSIGNMENT void operator=(volatile coalesce_named&) = delete;
#endif

#define COALESCE_DETAIL_NAME_MEMBERS(Record, ...)                                                     \
  template <class CoalesceTypes, class CoalesceRecord = Record>                                       \
  COALESCE_HOST_DEVICE constexpr auto coalesce_name_members(::coalescing::detail::record_key<Record>, \
                                                            CoalesceTypes*) {                         \
    struct coalesce_named {                                                                           \
      COALESCE_DETAIL_NO_ASSIGNMENT                                                                   \
      COALESCE_DETAIL_SCAN_256(COALESCE_DETAIL_DECLARE(CoalesceRecord, __VA_ARGS__, (), ()))          \
    };                                                                                                \
    return static_cast<coalesce_named*>(nullptr);                                                     \
  }
