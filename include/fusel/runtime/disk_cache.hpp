#pragma once

#include <fusel/base/path.hpp>
#include <fusel/base/stable_list.hpp>
#include <fusel/runtime/device_info.hpp>

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <functional>
#include <string>
#include <string_view>
#include <system_error>

namespace fusel::detail {

/// The clock and a stack address, which tell threads and processes apart.
FUSEL_DETAIL_COLD inline std::string unique_tag() {
    const auto now = std::chrono::steady_clock::now().time_since_epoch().count();
    return concat({now, "_", reinterpret_cast<std::uintptr_t>(&now)});
}

/// Keeps bytes between runs, one file a key. It never fails: what cannot be read is absent, and what cannot be
/// written is dropped.
///
/// A file is a line with the checksum of the rest, then the key in full, then the value.
class disk_cache {
public:
    static constexpr std::uintmax_t default_capacity = std::uintmax_t{256} << 20U;

    /// An empty `root` turns the cache off.
    FUSEL_DETAIL_COLD explicit disk_cache(const std::filesystem::path& root = default_root(),
                                          std::uintmax_t capacity = default_capacity)
        : folder_(root.empty() ? root : root / "v1"), capacity_(capacity) {}

    /// Makes the folder, and returns whether entries can be stored in it.
    [[nodiscard]] FUSEL_DETAIL_COLD bool prepare() const {
        if (folder_.empty()) return false;
        std::error_code failure;
        std::filesystem::create_directories(folder_, failure);
        return !failure && make_private();
    }

    /// The value, or nothing.
    [[nodiscard]] FUSEL_DETAIL_COLD std::string load(std::string_view key) const {
        if (folder_.empty()) return {};
        const path name = file_of(key);
        std::error_code failure;
        const std::uintmax_t size = std::filesystem::file_size(name, failure);
        if (failure || size > capacity_ || !make_private()) return {};
        std::string content(static_cast<std::size_t>(size), '\0');
        std::ifstream(name, std::ios::binary).read(content.data(), static_cast<std::streamsize>(size));

        std::string_view rest = content;
        const std::string_view sum = take_until(rest, '\n');
        if (sum != checksum(rest) || !rest.starts_with(framed(key))) return {};
        std::filesystem::last_write_time(name, std::filesystem::file_time_type::clock::now(), failure);
        return std::string(rest.substr(framed(key).size()));
    }

    FUSEL_DETAIL_COLD void store(std::string_view key, std::string_view value) const {
        if (!prepare()) return;
        store_without_evicting(key, value);
        evict();
    }

    /// For entries that a `store` soon follows. Evicting reads the whole folder.
    FUSEL_DETAIL_COLD void store_without_evicting(std::string_view key, std::string_view value) const {
        if (!prepare()) return;
        // Should two writers still meet in one draft, the checksum finds it.
        const path name = file_of(key);
        const path draft = path(name).replace_extension(unique_tag());
        const std::string entry = concat({framed(key), value});
        std::ofstream file(draft, std::ios::binary);
        file << checksum(entry) << '\n' << entry;
        file.close();
        std::error_code failure;
        std::filesystem::permissions(draft, perms::owner_read | perms::owner_write, failure);
        if (file) std::filesystem::rename(draft, name, failure);
        std::filesystem::remove(draft, failure);
    }

    FUSEL_DETAIL_COLD static std::filesystem::path default_root() {
        if (lower_case(environment("FUSEL_CACHE_DIR")) == "off") return {};
        if (path chosen = path_from_environment("FUSEL_CACHE_DIR"); !chosen.empty()) return chosen;
#if defined(_WIN32)
        return folder_below("LOCALAPPDATA", "fusel");
#elif defined(__APPLE__)
        return folder_below("HOME", "Library/Caches/fusel");
#else
        if (path named = folder_below("XDG_CACHE_HOME", "fusel"); !named.empty()) return named;
        return folder_below("HOME", ".cache/fusel");
#endif
    }

private:
    using path = std::filesystem::path;
    using perms = std::filesystem::perms;

    path folder_;
    std::uintmax_t capacity_;

    /// A folder within the one that an environment variable names; empty if that is not set.
    static path folder_below(const char* variable, const char* folder) {
        const path base = path_from_environment(variable);
        return base.empty() ? base : base / folder;
    }

    static std::string checksum(std::string_view bytes) { return concat({std::hash<std::string_view>{}(bytes)}); }
    static std::string framed(std::string_view key) { return concat({key.size(), "\n", key}); }
    [[nodiscard]] FUSEL_DETAIL_COLD path file_of(std::string_view key) const { return folder_ / checksum(key); }

    /// Entries are code that will run, so the folder must be closed to others. Only its owner can close it, which
    /// also refuses a folder that someone else prepared.
    [[nodiscard]] FUSEL_DETAIL_COLD bool make_private() const {
        std::error_code failure;
        std::filesystem::permissions(folder_, perms::group_all | perms::others_all,
                                     std::filesystem::perm_options::remove, failure);
        return !failure;
    }

    /// Removes the entries that were used longest ago, until the rest fit.
    FUSEL_DETAIL_COLD void evict() const {
        struct entry {
            path name;
            std::filesystem::file_time_type used;
            std::uintmax_t size;
        };
        stable_list<entry> entries;
        std::uintmax_t total = 0;
        std::error_code failure;
        for (std::filesystem::directory_iterator it(folder_, failure), end; it != end; it.increment(failure)) {
            const std::uintmax_t size = it->file_size(failure);
            if (!failure) total += entries.emplace_back(entry{it->path(), it->last_write_time(failure), size}).size;
        }
        while (total > capacity_) {
            entry* oldest = nullptr;
            for (entry& e : entries)
                if (e.size > 0 && (oldest == nullptr || e.used < oldest->used)) oldest = &e;
            std::filesystem::remove(oldest->name, failure);
            total -= std::exchange(oldest->size, 0);
        }
    }
};

} // namespace fusel::detail
