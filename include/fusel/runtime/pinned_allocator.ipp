#pragma once

#include <fusel/runtime/context_state.hpp>
#include <fusel/runtime/pinned_allocator.hpp>

#include <cstddef>

namespace fusel::detail {

inline pinned_memory& pinned_memory_of(context_state& ctx) {
    return ctx.parts[ctx.is_here(ctx.lead) ? ctx.lead : ctx.own_parts().first]->pinned;
}

FUSEL_DETAIL_API std::byte* allocate_pinned(context_state& ctx, std::size_t bytes) {
    return pinned_memory_of(ctx).allocate(bytes);
}
FUSEL_DETAIL_API void release_pinned(context_state& ctx, std::byte* start) noexcept {
    pinned_memory_of(ctx).release(start);
}

} // namespace fusel::detail
