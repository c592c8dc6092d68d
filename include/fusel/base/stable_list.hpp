#pragma once

#include <fusel/base/small_vector.hpp>

#include <cstddef>
#include <list>

namespace fusel::detail {

/// Objects that never move, in the order of their making. It compiles far faster than `std::list`.
template <class T> class stable_list {
public:
    struct iterator {
        void* const* at;

        T& operator*() const { return *static_cast<T*>(*at); }
        void operator++() { ++at; }
        bool operator!=(const iterator& other) const { return at != other.at; }
    };

    stable_list() = default;
    stable_list(const stable_list&) = delete;
    stable_list& operator=(const stable_list&) = delete;
    FUSEL_DETAIL_NOINLINE ~stable_list() {
        for (void* object : objects_) delete static_cast<T*>(object);
    }

    [[nodiscard]] std::size_t size() const { return objects_.size(); }
    [[nodiscard]] bool empty() const { return objects_.empty(); }
    [[nodiscard]] iterator begin() const { return {objects_.begin()}; }
    [[nodiscard]] iterator end() const { return {objects_.end()}; }
    T& operator[](std::size_t k) const { return *static_cast<T*>(objects_[k]); }

    template <class... Argument> T& emplace_back(Argument&&... arguments) {
        objects_.push_back(nullptr);
        objects_.pop_back(); // there is room now, so nothing can fail once the object is made
        return *static_cast<T*>(objects_.push_back(new T(static_cast<Argument&&>(arguments)...)));
    }

private:
    small_vector<void*, 4> objects_;
};

/// The same, found by a hash. A caller looks through `with_hash(h)`, and adds to it.
template <class T, std::size_t Lists = 256> class hashed_lists {
public:
    stable_list<T>& with_hash(std::size_t hash) { return lists_[hash % Lists]; }

private:
    stable_list<T> lists_[Lists]; // NOLINT(*-avoid-c-arrays)
};

} // namespace fusel::detail
