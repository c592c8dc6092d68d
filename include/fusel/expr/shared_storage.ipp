#pragma once

#include <fusel/expr/shared_storage.hpp>

#include <cstddef>
#include <utility>

namespace fusel::detail {

FUSEL_DETAIL_API void retain(const shared_storage* held) { add_holder(*held); }
FUSEL_DETAIL_NOINLINE FUSEL_DETAIL_API void release(const shared_storage* held) { drop_holder(held); }

FUSEL_DETAIL_NOINLINE FUSEL_DETAIL_API variable::variable() : shared_(new shared_storage) {}
FUSEL_DETAIL_API variable::variable(storage data) : variable() { shared_->data = std::move(data); }

FUSEL_DETAIL_API variable& variable::operator=(variable&& other) noexcept {
    if (this == &other) return *this;
    const bool followed = other.shared_->holders > 1 && !other.shared_->successor;
    reset(std::exchange(other.shared_->data, {}));
    if (followed) other.shared_->successor = shared_;
    return *this;
}

FUSEL_DETAIL_API void variable::swap(variable& other) noexcept {
    std::swap(shared_->data, other.shared_->data);
    shared_->successor = other.shared_->successor = {};
}

FUSEL_DETAIL_API void variable::reset(storage fresh) noexcept {
    shared_->data = std::move(fresh);
    shared_->successor = {};
}

FUSEL_DETAIL_API const storage& variable::having(std::size_t d) const {
    if (d >= data().blocks.size()) fail<out_of_range>({"there is no part ", d, " among ", data().blocks.size()});
    return data();
}

FUSEL_DETAIL_NOINLINE FUSEL_DETAIL_API storage_handle variable::share() const {
    return shared_->successor ? storage_handle(new shared_storage) : shared_;
}

} // namespace fusel::detail
