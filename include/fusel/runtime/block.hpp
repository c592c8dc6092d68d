#pragma once

#include <fusel/base/counted.hpp>
#include <fusel/runtime/context_state.hpp>
#include <fusel/runtime/read_ahead.hpp>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

namespace fusel::detail {

/// One buffer on one part: from the pool, to which it returns, or a caller's. It is null on a part of another process.
class block : public counted {
public:
    /// The buffer of which this one is a sub-buffer, and where in it. They tell if two blocks overlap.
    std::atomic<cl_mem> root;
    std::size_t origin = 0;

    /// Not 0 while the content may come from a bad index that nobody has checked for; see `fault_reports`.
    std::atomic<std::uint64_t> fault_stamp = 0;

    std::atomic<std::size_t> waiting_windows = 0; ///< that have a statement which uses it
    std::atomic<std::size_t> watchers = 0;        ///< the derivatives that keep track of it
    std::atomic<bool> is_lost = false;            ///< a window that was to write it has failed

    read_ahead host_copy; ///< for reads of single elements

    /// Within `fuse`, it gets its buffer only when that is needed, which may be never.
    block(context_state& ctx, std::size_t d, std::size_t bytes, cl_mem_flags flags = 0)
        : root(nullptr), owner_(ctx.shared_from_this()), pool_(ctx.is_here(d) ? &ctx.parts[d]->pool : nullptr),
          bytes_(bytes), private_(flags == 0) {
        if (pool_ == nullptr) return;
        const bool can_be_deferred = flags == 0 && bytes <= pool_->capacity && ctx.is_collecting();
        if (!can_be_deferred) buffer_ = pool_->take(bytes, flags);
        root = buffer_();
    }

    FUSEL_DETAIL_COLD explicit block(cl::Buffer foreign)
        : root(query<cl_mem>(clGetMemObjectInfo, foreign(), CL_MEM_ASSOCIATED_MEMOBJECT)),
          origin(query<std::size_t>(clGetMemObjectInfo, foreign(), CL_MEM_OFFSET)), buffer_(std::move(foreign)) {
        if (root == nullptr) root = buffer_();
        ++process::get().buffers_met;
    }

    block(const block&) = delete;
    block& operator=(const block&) = delete;

    ~block() {
        if (too_large_() != nullptr) pool_->give_back(std::move(too_large_), bytes_, true);
        if (pool_ != nullptr && buffer_() != nullptr)
            pool_->give_back(std::move(buffer_), bytes_, private_);
        else if (process::exiting())
            buffer_() = nullptr;
    }

    [[nodiscard]] bool is_current() const { return waiting_windows == 0 && watchers == 0 && !is_lost; }

    /// Goes before each use of the buffer. It runs the windows that must come first. A write also discards the host's
    /// copy.
    void make_current(data_use use) {
        if (!is_current()) wait_for_contents(use);
        if (use != data_use::read) host_copy.discard();
    }

    [[nodiscard]] bool lacks_memory() const { return pool_ != nullptr && root.load() == nullptr; }

    void get_memory() {
        if (lacks_memory()) take_buffer();
    }

    /// A buffer of the pool is its own root. That is read here, since another thread may be in `fit_exactly`.
    [[nodiscard]] cl_mem handle() const { return pool_ != nullptr ? root.load() : buffer_(); }

    /// The pool may have given a larger buffer, and whoever else sees a buffer takes its size for that of the data. So
    /// this moves the data to one that fits. It precedes every use that the context's queue does not order.
    FUSEL_DETAIL_COLD void fit_exactly() {
        if (pool_ == nullptr) return;
        make_current(data_use::change);
        get_memory();
        const std::lock_guard lock(pool_->fitting);
        if (size_of_buffer(buffer_()) <= bytes_) return;
        cl::Buffer earlier = std::exchange(too_large_, std::exchange(buffer_, pool_->exact_copy(buffer_(), bytes_)));
        if (earlier() != nullptr) pool_->give_back(std::move(earlier), bytes_, true);
        root = buffer_();
    }

    /// Gives the buffer to a user, who may keep it for longer than the block lives.
    const cl::Buffer& expose() {
        fit_exactly();
        private_ = false;
        return buffer_;
    }

    /// Changes places with a buffer of the same pool, of `bytes`.
    void exchange(cl_mem& buffer, std::size_t& bytes) {
        std::swap(buffer_(), buffer);
        std::swap(bytes_, bytes);
        root = buffer_();
    }

    /// Whether a user has had its buffer, or has chosen its flags.
    [[nodiscard]] bool is_exposed() const { return !private_; }

    /// Whether nobody could tell if another block took this one's place. Windows and watchers do not count.
    [[nodiscard]] bool is_private() const { return private_ && holders <= 1 + waiting_windows + watchers; }

private:
    std::shared_ptr<context_state> owner_;
    memory_pool* pool_ = nullptr;
    cl::Buffer buffer_;
    cl::Buffer too_large_; // the buffer before `fit_exactly`, which a statement of another thread may still read
    std::size_t bytes_ = 0;
    std::atomic<bool> private_ = false;

    FUSEL_DETAIL_NOINLINE void wait_for_contents(data_use use) {
        if (open_windows* windows = owner_->windows()) windows->run_before(*this, use);
        if (use == data_use::overwrite) is_lost = false;
        if (is_lost)
            fail<invalid_argument>({"this container has no values, since an error in fuse kept the statement that was "
                                    "to compute them from running; assign to it first"});
    }

    FUSEL_DETAIL_NOINLINE void take_buffer() {
        const std::lock_guard lock(pool_->fitting);
        if (root.load() != nullptr) return;
        buffer_ = pool_->take(bytes_, 0);
        root = buffer_();
    }
};

struct attachment : counted {
    attachment() { pin_module(); }
    attachment(const attachment&) = delete;
    attachment& operator=(const attachment&) = delete;
    virtual ~attachment() = default;

    /// What the planner needs to know of it.
    [[nodiscard]] virtual const sparse_structure* structure() const = 0;
};

} // namespace fusel::detail
