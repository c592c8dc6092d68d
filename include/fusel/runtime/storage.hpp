#pragma once

#include <fusel/ir/index_map.hpp>
#include <fusel/runtime/context_state.hpp>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <limits>
#include <memory>
#include <utility>
#include <vector>

namespace fusel::detail {

/// One buffer on one part: from the pool, to which it returns, or a caller's. It is null on a part of another process.
class block {
public:
    /// The buffer of which this one is a sub-buffer, and where in it. They tell if two blocks overlap.
    cl_mem root;
    std::size_t origin = 0;

    block(context_state& ctx, std::size_t d, std::size_t bytes, cl_mem_flags flags = 0)
        : owner_(ctx.shared_from_this()), pool_(ctx.is_here(d) ? &ctx.parts[d]->pool : nullptr),
          buffer_(pool_ != nullptr ? pool_->take(bytes, flags) : cl::Buffer()), bytes_(bytes), private_(flags == 0) {
        root = buffer_();
    }

    FUSEL_DETAIL_COLD explicit block(cl::Buffer foreign)
        : root(query<cl_mem>(clGetMemObjectInfo, foreign(), CL_MEM_ASSOCIATED_MEMOBJECT)),
          origin(query<std::size_t>(clGetMemObjectInfo, foreign(), CL_MEM_OFFSET)), buffer_(std::move(foreign)) {
        if (root == nullptr) root = buffer_();
    }

    block(const block&) = delete;
    block& operator=(const block&) = delete;

    ~block() {
        if (pool_ != nullptr)
            pool_->give_back(std::move(buffer_), bytes_, private_);
        else if (process::exiting())
            buffer_() = nullptr;
    }

    [[nodiscard]] cl_mem handle() const { return buffer_(); }

    /// Gives the buffer to a user, who may keep it for longer than the block lives.
    const cl::Buffer& expose() {
        private_ = false;
        return buffer_;
    }

    /// Whether nobody could tell if another block took this one's place.
    [[nodiscard]] bool is_private() const { return private_; }

private:
    std::shared_ptr<context_state> owner_;
    memory_pool* pool_ = nullptr;
    cl::Buffer buffer_;
    std::size_t bytes_ = 0;
    std::atomic<bool> private_ = false;
};

/// Scratch space of at least `bytes`, in one of few sizes so that the pool has it next time.
inline std::shared_ptr<block> make_scratch(context_state& ctx, std::size_t d, std::size_t bytes) {
    const std::size_t grain = std::max<std::size_t>(std::bit_floor(bytes) / 8, 256);
    return std::make_shared<block>(ctx, d, (bytes / grain + 1) * grain);
}

inline constexpr std::size_t no_part = ~std::size_t{0};

/// How a matrix lies in its storage: each line, a row or a column, starts `pitch` elements after the last.
struct line_grid {
    std::size_t lines = 0, length = 0;
    std::size_t pitch = 0; ///< 0 where the storage is no matrix's

    /// Where an element lies that is number `i` without the padding.
    [[nodiscard]] std::size_t place_of(std::size_t i) const { return pitch == 0 ? i : i / length * pitch + i % length; }
};

struct sparse_pattern;

/// Untyped elements, cut into one block for each part that has any. Without a context it is empty.
struct storage {
    std::shared_ptr<context_state> ctx;
    std::size_t element_bytes = 1;
    std::vector<std::size_t> offsets;
    std::vector<std::shared_ptr<block>> blocks;
    line_grid grid;
    std::shared_ptr<const sparse_pattern> pattern; ///< where the elements are the values of a sparse matrix
    cl_mem_flags flags = 0;
    bool wrapped = false;       ///< the blocks are a caller's, and are never replaced
    std::size_t home = no_part; ///< the part that has all elements, if one does

    storage() = default;

    /// Uninitialised elements, cut at `cuts`.
    storage(context_state& owner, std::size_t element, std::vector<std::size_t> cuts, cl_mem_flags memory = 0)
        : ctx(owner.shared_from_this()), element_bytes(element), offsets(std::move(cuts)), blocks(owner.size()),
          flags(memory) {
        if (size() > static_cast<std::size_t>(far_index) / element) fail_to_hold(owner, size(), element);
        for (std::size_t d = 0; d < blocks.size(); ++d)
            if (part_size(d) > 0) blocks[d] = std::make_shared<block>(owner, d, part_size(d) * element, flags);
        find_home();
    }

    /// Uninitialised elements, cut by the context's weights.
    storage(context_state& owner, std::size_t element, std::size_t n, cl_mem_flags memory = 0)
        : storage(owner, element, split(owner.weights, n), memory) {}

    /// Uninitialised elements, all on part `d`.
    static storage on_part(context_state& owner, std::size_t d, std::size_t element, std::size_t n) {
        std::vector<std::size_t> cuts(owner.size() + 1, n);
        std::fill_n(cuts.begin(), d + 1, 0);
        return {owner, element, std::move(cuts)};
    }

    [[nodiscard]] std::size_t size() const { return offsets.empty() ? 0 : offsets.back(); }
    [[nodiscard]] std::size_t bytes() const { return size() * element_bytes; }
    [[nodiscard]] std::size_t part_size(std::size_t d) const { return offsets[d + 1] - offsets[d]; }

    /// Null for an empty part.
    [[nodiscard]] cl_mem handle(std::size_t d) const { return blocks[d] ? blocks[d]->handle() : nullptr; }

    /// What part `d` holds, in units of `unit` bytes.
    [[nodiscard]] interval held(std::size_t d, std::size_t unit) const {
        const auto in_units = [&](std::size_t offset) {
            return static_cast<std::int64_t>(unit == element_bytes ? offset : offset * element_bytes / unit);
        };
        return {in_units(offsets[d]), in_units(offsets[d + 1])};
    }

    /// Whether nobody could tell if other blocks took the place of these.
    [[nodiscard]] bool is_private() const {
        return !wrapped && std::all_of(blocks.begin(), blocks.end(),
                                       [](const auto& b) { return !b || (b->is_private() && b.use_count() == 1); });
    }

    void find_home() {
        for (std::size_t d = 0; d < blocks.size(); ++d)
            if (blocks[d] && part_size(d) == size()) home = d;
    }

private:
    [[noreturn]] FUSEL_DETAIL_COLD static void fail_to_hold(context_state& owner, std::size_t n, std::size_t element) {
        std::size_t limit = 0;
        for (const auto& p : owner.parts) limit += p->pool.capacity;
        fail<out_of_memory>({"cannot allocate ", n, " x ", element, " bytes; the devices' limit is ", limit});
    }
};

/// The storage of `n` elements that `make` gives a container. If one process cannot make it, all throw.
template <class Make> storage make_together(context_state& ctx, std::size_t n, Make make) {
    storage made;
    ctx.together(n, [&] { made = make(); });
    return made;
}

/// Uninitialised elements for a container, cut by the context's weights.
inline storage make_line(context_state& ctx, std::size_t element, std::size_t n, cl_mem_flags flags = 0) {
    return make_together(ctx, n, [&] { return storage(ctx, element, n, flags); });
}

/// Calls `visit(d, offset in the part's buffer, offset from the range's start, bytes)` for each part that holds some
/// of a range of bytes.
template <class Visit> void for_each_part(const storage& data, std::size_t first, std::size_t bytes, Visit visit) {
    for (std::size_t d = 0; d < data.blocks.size(); ++d) {
        const std::size_t start = data.offsets[d] * data.element_bytes, begin = std::max(start, first);
        const std::size_t end = std::min(data.offsets[d + 1] * data.element_bytes, first + bytes);
        if (begin < end) visit(d, begin - start, begin - first, end - begin);
    }
}

/// A caller's buffers as storage: one for each device, or one in all. `n` is the number of elements, if given.
FUSEL_DETAIL_COLD inline storage wrap_buffers(context_state& ctx, std::size_t element, std::vector<cl::Buffer> buffers,
                                              const std::size_t* n) {
    ctx.refuse_ranks("wrapping a buffer");
    const auto belongs = [&](const cl::Buffer& buffer, std::size_t d) {
        return query<cl_context>(clGetMemObjectInfo, buffer(), CL_MEM_CONTEXT) == ctx.parts[d]->context();
    };
    const bool lone = buffers.size() == 1;
    if (lone) {
        if (buffers[0]() == nullptr && (n == nullptr || *n > 0)) fail<invalid_argument>({"the buffer to wrap is null"});
        while (buffers.size() < ctx.size() && buffers.back()() != nullptr &&
               !belongs(buffers.back(), buffers.size() - 1))
            buffers.insert(buffers.begin(), cl::Buffer());
        buffers.resize(ctx.size());
    }
    if (buffers.size() != ctx.size())
        fail<invalid_argument>({"there are ", buffers.size(), " buffers for ", ctx.size(), " devices"});

    storage data(ctx, element, std::size_t{0});
    data.wrapped = true;
    for (std::size_t d = 0; d < ctx.size(); ++d) {
        std::size_t room = 0;
        if (buffers[d]() != nullptr) {
            if (!belongs(buffers[d], d))
                fail<context_mismatch>({"a buffer to wrap is not of device ", d, "'s OpenCL context"});
            for (std::size_t earlier = 0; earlier < d; ++earlier)
                if (buffers[earlier]() == buffers[d]())
                    fail<invalid_argument>({"parts ", earlier, " and ", d, " are one buffer"});
            room = query<std::size_t>(clGetMemObjectInfo, buffers[d](), CL_MEM_SIZE) / element;
        }
        data.offsets[d + 1] = n != nullptr ? std::min(*n, data.offsets[d] + room) : data.offsets[d] + room;
        if (data.part_size(d) > 0) data.blocks[d] = std::make_shared<block>(buffers[d]);
    }
    if (n != nullptr && data.size() < *n)
        fail<size_mismatch>({"cannot wrap ", *n, " elements in buffers that hold ", data.size()});
    data.find_home();
    return data;
}

} // namespace fusel::detail
