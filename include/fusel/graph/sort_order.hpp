#pragma once

#include <fusel/ir/interned.hpp>
#include <fusel/ir/type.hpp>

#include <cstdint>

namespace fusel::detail {

struct sort_order {
    enum class direction : std::uint8_t { users, ascending, descending };

    type key;
    const function* before;
    direction way;
};

} // namespace fusel::detail
