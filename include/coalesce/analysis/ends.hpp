// The accesses of a sequence, with each end of a copy as an access of its own.
#pragma once

#include <coalesce/analysis/sequence.hpp>

namespace coalescing::detail {

template <class Access>
using ends_of = mp::mp_unique<mp::mp_list<far_end_of<Access>, Access>>;

/// A copy is here twice, once as seen from each end.
template <class Sequence>
using ends_in = mp::mp_flatten<mp::mp_transform<ends_of, accesses_of<Sequence>>>;

}  // namespace coalescing::detail
