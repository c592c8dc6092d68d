#pragma once

#include <fusel/base/stable_list.hpp>

#include <string>

namespace fusel::detail {

/// A few values by their names, in the order of their first use.
template <class T> class text_map {
public:
    struct entry {
        std::string name;
        T value{};
    };
    stable_list<entry> entries;

    T& operator[](const std::string& name) {
        for (entry& known : entries)
            if (known.name == name) return known.value;
        return entries.emplace_back(entry{name}).value;
    }
};

} // namespace fusel::detail
