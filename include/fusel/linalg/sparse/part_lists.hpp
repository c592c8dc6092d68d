#pragma once

// Storage in which each part has a list of its own.

#include <fusel/ir/type.hpp>
#include <fusel/linalg/sparse/csr.hpp>
#include <fusel/runtime/context_state.hpp>
#include <fusel/runtime/transfer.hpp>

#include <cstddef>
#include <cstdint>
#include <vector>

namespace fusel::detail {

/// Sets the list of a part of this process. Waits.
inline void upload_list(const storage& lists, std::size_t d, const void* elements) {
    transfer_own(direction::up, lists, lists.offsets[d] * lists.element_bytes, const_cast<void*>(elements),
                 lists.part_size(d) * lists.element_bytes);
    lists.ctx->counts.host_waits += 1;
}

/// Storage of `i32` or `i64`, in which part `d` has the `index_list` that `list_of(d)` gives, of `sizes[d]` indices.
template <class ListOf> storage upload_lists(context_state& ctx, type of, const index_list& sizes, ListOf list_of) {
    storage lists = make_cut(ctx, size_of(of), cuts_after(sizes));
    for (std::size_t d = 0; d < ctx.size(); ++d) {
        if (sizes[d] == 0 || !ctx.is_here(d)) continue;
        const index_list& wide = list_of(d);
        const std::vector<std::int32_t> narrow(wide.begin(), of == type::i32 ? wide.end() : wide.begin());
        upload_list(lists, d, of == type::i32 ? static_cast<const void*>(narrow.data()) : wide.data());
    }
    return lists;
}

inline type index_type_of(const storage& lists) { return integer_type(lists.element_bytes, true); }

/// The list of part `d`. Waits.
inline index_list download_list(const storage& lists, std::size_t d) {
    const bool is_wide = index_type_of(lists) == type::i64;
    index_list wide(is_wide ? lists.part_size(d) : 0);
    std::vector<std::int32_t> narrow(is_wide ? 0 : lists.part_size(d));
    download(lists, lists.offsets[d] * lists.element_bytes, is_wide ? static_cast<void*>(wide.data()) : narrow.data(),
             lists.part_size(d) * lists.element_bytes);
    wide.insert(wide.end(), narrow.begin(), narrow.end());
    return wide;
}

} // namespace fusel::detail
