#pragma once

#include <fusel/expr/element.hpp>
#include <fusel/runtime/storage.hpp>

#include <cstddef>
#include <memory>
#include <type_traits>

namespace fusel {
namespace detail {

/// Maps part `d` into host memory, and waits. The last copy of the result unmaps it.
FUSEL_DETAIL_COLD inline std::shared_ptr<void> map_part(const storage& data, std::size_t d, bool writable) {
    if (data.part_size(d) == 0 || !data.ctx->is_here(d)) return nullptr;
    cl_command_queue queue = data.ctx->parts[d]->queue();
    cl_int status = CL_SUCCESS;
    void* start = clEnqueueMapBuffer(queue, data.blocks[d]->handle(), CL_TRUE,
                                     writable ? CL_MAP_READ | CL_MAP_WRITE : CL_MAP_READ, 0,
                                     data.part_size(d) * data.element_bytes, 0, nullptr, nullptr, &status);
    check(status, "clEnqueueMapBuffer");
    std::shared_ptr<void> mapping(start, [queue, ctx = data.ctx, mapped = data.blocks[d]](void* address) {
        clEnqueueUnmapMemObject(queue, mapped->handle(), address, 0, nullptr, nullptr);
        if (process::exiting()) clFinish(queue);
    });
    if (!data.ctx->network) data.ctx->after_wait(); // which all processes would have to call
    return mapping;
}

} // namespace detail

/// One part of a vector in host memory, until the range dies. Run no statement on the vector meanwhile.
template <class T>
    requires storable<std::remove_const_t<T>>
class mapped_range {
public:
    using value_type = std::remove_const_t<T>;

    mapped_range(const detail::storage& data, std::size_t d)
        : mapping_(detail::map_part(data, d, !std::is_const_v<T>)), size_(data.part_size(d)) {}

    [[nodiscard]] T* data() const { return static_cast<T*>(mapping_.get()); }
    [[nodiscard]] std::size_t size() const { return mapping_ ? size_ : 0; }
    [[nodiscard]] bool empty() const { return size() == 0; }
    [[nodiscard]] T* begin() const { return data(); }
    [[nodiscard]] T* end() const { return data() + size(); }

    /// Throws `out_of_range`.
    [[nodiscard]] T& operator[](std::size_t i) const {
        if (i >= size()) detail::fail<out_of_range>({"index ", i, " is outside a part of size ", size()});
        return data()[i];
    }

private:
    std::shared_ptr<void> mapping_;
    std::size_t size_;
};

} // namespace fusel
