#pragma once

#include <fusel/base/config.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <mutex>

namespace fusel::detail {

/// PoCL loads a kernel again for each grid that is wider than those before, and keeps the latest 128. It releases the
/// newest entry of a kernel, whichever one ran, and so aborts if two run at once. This follows that list, with a
/// margin.
class pocl_entries {
public:
    /// Notes a launch, and returns whether PoCL may need a new entry for it.
    FUSEL_DETAIL_NOINLINE bool is_new(std::size_t kernel, std::size_t width) {
        const std::lock_guard lock(mutex_);
        entry next{kernel, 0};
        for (entry& known : latest_) {
            std::swap(known, next);
            if (next.kernel == kernel) break;
        }
        const std::size_t widest = next.kernel == kernel ? next.width : 0;
        latest_[0].width = std::max(widest, width);
        return width > widest;
    }

private:
    struct entry {
        std::size_t kernel = 0, width = 0;
    };

    std::mutex mutex_;
    std::array<entry, 64> latest_{};
};

} // namespace fusel::detail
