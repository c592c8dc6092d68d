#pragma once

// Storage in which each part has a list of its own.

#include <fusel/codegen/skeleton.hpp>
#include <fusel/exec/run.hpp>
#include <fusel/linalg/sparse/csr.hpp>

#include <cstddef>
#include <cstdint>
#include <vector>

namespace fusel::detail {

inline std::vector<std::size_t> cuts_after(const index_list& sizes) {
    std::vector<std::size_t> cuts{0};
    for (const std::int64_t size : sizes) cuts.push_back(cuts.back() + place_at(size));
    return cuts;
}

inline storage make_lists(context_state& ctx, std::size_t element, const std::vector<std::size_t>& cuts) {
    return make_together(ctx, cuts.back(), [&] { return storage(ctx, element, cuts); });
}

/// Sets the list of a part of this process. Waits.
inline void upload_list(const storage& lists, std::size_t d, const void* elements) {
    transfer_own(direction::up, lists, lists.offsets[d] * lists.element_bytes, const_cast<void*>(elements),
                 lists.part_size(d) * lists.element_bytes);
    lists.ctx->counts.host_waits += 1;
}

/// Storage of `i32` or `i64`, in which part `d` has the `index_list` that `list_of(d)` gives, of `sizes[d]` indices.
template <class ListOf> storage upload_lists(context_state& ctx, type of, const index_list& sizes, ListOf list_of) {
    storage lists = make_lists(ctx, size_of(of), cuts_after(sizes));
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

/// The element of the running part's own list `from` that `indices` names at each position; 0 for an index of -1.
inline value_id record_pick(statement& s, const storage& from, type of, const storage& indices) {
    const type index = index_type_of(indices);
    const function* pick = intern_once(size_of(index) << 8U | static_cast<std::size_t>(of), [&] {
        return function{.name = "pick",
                        .result = of,
                        .parameters = {{of, true, "from"}, {index, false, "at"}},
                        .body = concat({"return at < 0 ? (", type_name(of), ")0 : from[at];"})};
    });
    s.follow(indices.offsets);
    return add_call(s.code, *pick,
                    {s.read(op::own, from, of, no_map, false), s.read(op::load, indices, index, position_map, false)},
                    of);
}

/// Those elements, in new storage that is cut as `indices` is.
inline storage pick_all(const storage& from, type of, const storage& indices) {
    storage picked(*indices.ctx, size_of(of), indices.offsets);
    if (picked.size() == 0) return picked;
    statement s(indices.ctx.get(), shape::line(picked.size()));
    s.write(op::store, {&picked, of, position_map}, record_pick(s, from, of, indices));
    run(s);
    return picked;
}

} // namespace fusel::detail
