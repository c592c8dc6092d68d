#pragma once

#include <fusel/base/counted.hpp>
#include <fusel/graph/partition.hpp>
#include <fusel/ir/affine.hpp>
#include <fusel/ir/shape.hpp>
#include <fusel/runtime/context.hpp>
#include <fusel/runtime/windows.hpp>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <utility>
#include <vector>

namespace fusel::detail {

class block;
void retain(const block* held);
void release(const block* held);

/// A part of a storage that the runtime knows nothing of: a sparse matrix's pattern.
struct attachment;
void retain(const attachment* held);
void release(const attachment* held);

inline constexpr cl_mem_flags kernel_access_flags = CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY;
inline constexpr cl_mem_flags host_access_flags = 7U << 7U; ///< OpenCL 1.2's three `CL_MEM_HOST_` flags

/// Untyped elements, cut into one block for each part that has any. Without a context it is empty.
struct storage {
    std::shared_ptr<context_state> ctx;
    std::size_t element_bytes = 1;
    std::vector<std::size_t> offsets;
    std::vector<counted_ptr<block>> blocks;
    line_grid grid;
    shape extents; ///< of a tensor, whose lines are the indices along `split_axis`
    std::size_t split_axis = 0;
    counted_ptr<const attachment> pattern; ///< where the elements are the values of a sparse matrix
    cl_mem_flags flags = 0;
    bool wrapped = false;       ///< the blocks are a caller's, and are never replaced
    bool roams = false;         ///< the caller may use the wrapped block on the queues of other devices too
    std::size_t home = no_part; ///< the part that has all elements, if one does

    storage();
    storage(const storage&) = delete;
    storage(storage&& other) noexcept;
    storage& operator=(const storage&) = delete;
    storage& operator=(storage&& other) noexcept;
    ~storage();

    /// Uninitialised elements, cut at `cuts`.
    storage(context_state& owner, std::size_t element, std::vector<std::size_t> cuts, cl_mem_flags memory = 0);

    /// Uninitialised elements, cut by the context's weights.
    storage(context_state& owner, std::size_t element, std::size_t n, cl_mem_flags memory = 0);

    /// Uninitialised elements, all on the heaviest part.
    static storage on_lead(context_state& owner, std::size_t element, std::size_t n);

    [[nodiscard]] std::size_t size() const { return offsets.empty() ? 0 : offsets.back(); }
    [[nodiscard]] std::size_t bytes() const { return size() * element_bytes; }
    [[nodiscard]] std::size_t part_size(std::size_t d) const { return offsets[d + 1] - offsets[d]; }

    /// Gives a user the buffer of a part, which is null if that is empty.
    [[nodiscard]] cl::Buffer expose(std::size_t d) const;

    /// Goes before and after each use, and keeps all queues in step if the block `roams`.
    void order_queues() const;

    /// Follows a write that may depend on a bad index, so that another thread that uses the data learns of that too.
    void stamp_written(std::uint64_t fault_stamp) const;

    /// The buffer of a part, for one use; null if the part is empty. Any statements of `fuse` that must come first run
    /// now.
    [[nodiscard]] cl_mem handle(std::size_t d) const;

    /// As `handle`, for a caller that has seen to the windows itself. It orders the queues and looks at the stamp.
    [[nodiscard]] cl_mem current_handle(std::size_t d) const;

    /// Whether nobody could tell if other blocks took the place of these.
    [[nodiscard]] bool is_private() const;

    void find_home();

private:
    [[noreturn]] static void fail_to_hold(context_state& owner, std::size_t n, std::size_t element);
};

/// Uninitialised elements for a container, cut at `cuts`. If one process cannot make them, all throw.
storage make_cut(context_state& ctx, std::size_t element, const std::vector<std::size_t>& cuts, cl_mem_flags flags = 0);

/// The same, cut by the context's weights.
storage make_line(context_state& ctx, std::size_t element, std::size_t n, cl_mem_flags flags = 0);

/// A caller's buffers as storage: one for each device, or one in all. `n` is the number of elements, if given.
storage wrap_buffers(context_state& ctx, std::size_t element, std::vector<cl::Buffer> buffers, const std::size_t* n);

} // namespace fusel::detail

#ifndef FUSEL_COMPILED
#include <fusel/runtime/storage.ipp>
#endif
