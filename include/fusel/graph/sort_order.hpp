#pragma once

#include <fusel/graph/attributes.hpp>
#include <fusel/ir/interned.hpp>
#include <fusel/ir/type.hpp>

#include <cstdint>

namespace fusel::detail {

struct sort_order {
    type key;
    const function* before;
    sort_direction way;

    /// A radix sort needs only these bits: the lower ones are in order already, and the higher ones are 0.
    std::size_t first_bit = 0, last_bit = 64;

    type value = type::own; ///< of what moves with the keys, unless that is integers
};

} // namespace fusel::detail
