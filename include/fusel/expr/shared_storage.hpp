#pragma once

#include <fusel/expr/tree.hpp>
#include <fusel/runtime/storage.hpp>

#include <memory>
#include <optional>
#include <utility>

namespace fusel::detail {

/// The data of one variable. Expressions share it, so they see later changes and keep the data alive.
struct shared_storage {
    storage data;
    std::shared_ptr<shared_storage>
        successor; ///< where the data went, from a move until the variable is assigned again

    [[nodiscard]] const storage& current() const {
        const shared_storage* at = this;
        while (at->successor) at = at->successor.get();
        return at->data;
    }

    void reset(storage fresh) noexcept {
        data = std::move(fresh);
        successor = nullptr;
    }
};

/// A container's hold on its shared storage. Moving and swapping exchange the contents, never the holders.
class variable {
public:
    explicit variable(storage data = {})
        : shared_(std::make_shared<shared_storage>(shared_storage{std::move(data), nullptr})) {}
    variable(variable&& other) noexcept : variable() { *this = std::move(other); }
    variable(const variable&) = delete;
    variable& operator=(const variable&) = delete;
    ~variable() = default;

    variable& operator=(variable&& other) noexcept {
        if (this == &other) return *this;
        const bool followed = other.shared_.use_count() > 1 && !other.shared_->successor;
        shared_->reset(std::exchange(other.shared_->data, {}));
        if (followed) other.shared_->successor = shared_;
        return *this;
    }

    void swap(variable& other) noexcept {
        std::swap(shared_->data, other.shared_->data);
        shared_->successor = other.shared_->successor = nullptr;
    }

    void reset(storage fresh) noexcept { shared_->reset(std::move(fresh)); }
    [[nodiscard]] const storage& data() const { return shared_->data; }

    /// The data, which must have a part `d`.
    [[nodiscard]] const storage& having(std::size_t d) const {
        if (d >= data().blocks.size()) fail<out_of_range>({"there is no part ", d, " among ", data().blocks.size()});
        return data();
    }

    [[nodiscard]] cl::Buffer buffer(std::size_t d) const {
        return having(d).blocks[d] ? data().blocks[d]->expose() : cl::Buffer();
    }

    /// For an expression made now. That of a variable which was moved from is empty.
    [[nodiscard]] std::shared_ptr<const shared_storage> share() const {
        return shared_->successor ? std::make_shared<shared_storage>() : shared_;
    }

private:
    std::shared_ptr<shared_storage> shared_;
};

/// Neighbouring bytes of a storage, which the host can reach without a kernel.
struct byte_range {
    const storage* data;
    std::size_t first;
    bool by_lines = false; ///< they are all of a padded matrix, and neighbours only within a line
};

FUSEL_DETAIL_COLD inline void check_reinterpretation(const storage& data, std::size_t element) {
    for (const std::size_t offset : data.offsets)
        if (offset * data.element_bytes % element != 0)
            fail<invalid_argument>({"cannot reinterpret: a part ends after ", offset * data.element_bytes,
                                    " bytes, which is no multiple of ", element});
}

/// A vector's memory, seen as elements of type `T`.
template <class T, bool Writable = true> struct data_leaf {
    using value_type = T;
    static constexpr properties traits{.rank = 1};
    static constexpr bool writable = Writable;

    std::shared_ptr<const shared_storage> source;

    void measure(extent& known) const {
        const storage& data = source->current();
        if (data.element_bytes != sizeof(T)) check_reinterpretation(data, sizeof(T));
        known.join(data.ctx.get());
        agree(known.size, shape::line(data.bytes() / sizeof(T)));
    }

    value_id record(statement& s, frame f) const {
        return s.read(op::load, source->current(), type_of<T>, f.at[0], false);
    }
    place locate(statement& /*s*/, frame f) const { return {&source->current(), type_of<T>, f.at[0]}; }
    [[nodiscard]] std::optional<byte_range> bytes() const { return byte_range{&source->current(), 0}; }
};

/// A tree over storage that is no variable's.
template <class T> terminal<data_leaf<T>> tree_over(storage data) {
    return make_terminal(data_leaf<T>{variable(std::move(data)).share()});
}

/// Where an expression's elements lie side by side in memory, if they do.
template <class Tree> std::optional<byte_range> bytes_of(const Tree& e) {
    if constexpr (requires { leaf_in(e).bytes(); })
        return leaf_in(e).bytes();
    else
        return std::nullopt;
}

/// The storage whose elements, of type `T`, are just those of an expression; null if there is none.
template <class T, class Tree> const storage* whole_storage(const Tree& e) {
    if constexpr (std::same_as<typename Tree::value_type, T>) {
        const std::optional<byte_range> range = bytes_of(e);
        if (range && !range->by_lines && range->data->element_bytes == sizeof(T) &&
            range->data->size() == shape_of(e).count())
            return range->data;
    }
    return nullptr;
}

} // namespace fusel::detail
