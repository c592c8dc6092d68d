#pragma once

#include <fusel/expr/tree.hpp>
#include <fusel/runtime/storage.hpp>

#include <cstddef>
#include <utility>

namespace fusel::detail {

struct shared_storage;
void retain(const shared_storage* held);
void release(const shared_storage* held);
using storage_handle = counted_ptr<shared_storage>;

/// The data of one variable. Expressions share it, so they see later changes and keep the data alive.
struct shared_storage : counted {
    storage data;
    storage_handle successor; ///< where the data went, from a move until the variable is assigned again

    [[nodiscard]] const storage& current() const {
        const shared_storage* at = this;
        while (at->successor) at = at->successor.get();
        return at->data;
    }
};

/// A container's hold on its shared storage. Moving and swapping exchange the contents, never the holders.
class variable {
public:
    variable();
    explicit variable(storage data);
    variable(variable&& other) noexcept : variable() { *this = std::move(other); }
    variable(const variable&) = delete;
    variable& operator=(const variable&) = delete;
    variable& operator=(variable&& other) noexcept;
    ~variable() = default;

    void swap(variable& other) noexcept;
    void reset(storage fresh) noexcept;

    [[nodiscard]] const storage& data() const { return shared_->data; }

    /// The data, which must have a part `d`.
    [[nodiscard]] const storage& having(std::size_t d) const;
    [[nodiscard]] cl::Buffer buffer(std::size_t d) const { return having(d).expose(d); }

    /// For an expression made now. That of a variable which was moved from is empty.
    [[nodiscard]] storage_handle share() const;

private:
    storage_handle shared_;
};

/// A vector's memory, seen as elements of type `T`.
template <class T, bool Writable = true> struct data_leaf {
    using value_type = T;
    static constexpr properties traits{.rank = 1};
    static constexpr bool writable = Writable;

    storage_handle source;

    node_id lower(statement& s) const {
        if constexpr (has_lanes<T>)
            if (s.member == every_member) return s.elements(source->current(), type_of<T>);
        return chosen_scalar<T>(s, s.elements(source->current(), stored_type<T>, sizeof(T)));
    }

    [[nodiscard]] shape stored_shape() const { return shape::line(source->current().bytes() / sizeof(T)); }
};

/// A tree over storage that is no variable's.
template <class T> terminal<data_leaf<T>> tree_over(storage data) {
    return make_terminal(data_leaf<T>{variable(std::move(data)).share()});
}

} // namespace fusel::detail

#ifndef FUSEL_COMPILED
#include <fusel/expr/shared_storage.ipp>
#endif
