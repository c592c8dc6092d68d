#pragma once

#include <cstdint>

namespace fusel::detail {

enum class direction : std::uint8_t { up, down };

} // namespace fusel::detail
