#pragma once

#include <fusel/base/path.hpp>
#include <fusel/expr/host_scalar.hpp>
#include <fusel/io/draft_file.hpp>
#include <fusel/runtime/context_state.hpp>

#include <cerrno>
#include <chrono>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

namespace fusel::detail {

inline std::string last_system_error() { return std::generic_category().message(errno); }

/// A file that takes the place of another only when it is whole. Until then it is a draft in the same folder.
class replacing_file {
public:
    FUSEL_DETAIL_COLD explicit replacing_file(const std::filesystem::path& path) : name_(printable(path)) {
        check_replaceable(path);
        target_ = end_of_links(path);
        draft_ = target_.parent_path() /
                 concat({".fusel-", std::chrono::steady_clock::now().time_since_epoch().count(), "-", take_serials(1)});
        file_ = create_draft(draft_, target_);
        if (file_ == nullptr) refuse(concat({"no file can be made in its folder: ", last_system_error()}));
    }

    replacing_file(const replacing_file&) = delete;
    replacing_file& operator=(const replacing_file&) = delete;

    ~replacing_file() {
        if (file_ != nullptr) std::fclose(file_);
        std::error_code ignored;
        std::filesystem::remove(draft_, ignored);
    }

    void write(std::string_view bytes) {
        if (std::fwrite(bytes.data(), 1, bytes.size(), file_) != bytes.size()) refuse(last_system_error());
    }

    /// The data reaches the disk before the name does, so that a crash leaves one of the two files whole.
    FUSEL_DETAIL_COLD void commit() {
        if (!sync_to_disk(file_)) refuse(last_system_error());
        if (std::fclose(std::exchange(file_, nullptr)) != 0) refuse(last_system_error());
        std::error_code problem;
        std::filesystem::rename(draft_, target_, problem);
        if (problem) refuse(problem.message());
    }

private:
    std::string name_;
    std::filesystem::path target_, draft_;
    std::FILE* file_ = nullptr;

    [[noreturn]] void refuse(std::string_view cause) const {
        fail<invalid_argument>({"cannot save ", name_, ": ", cause});
    }

    /// A rename asks only for the right to change the folder, and so would pass over the file's own protection.
    FUSEL_DETAIL_COLD void check_replaceable(const std::filesystem::path& path) const {
        using std::filesystem::perms;
        std::error_code problem;
        const std::filesystem::file_status earlier = std::filesystem::status(path, problem);
        if (earlier.type() == std::filesystem::file_type::not_found) return;
        if (problem) refuse(problem.message());
        if (!is_regular_file(earlier)) refuse("it is no ordinary file");
        const perms writers = earlier.permissions() & (perms::owner_write | perms::group_write | perms::others_write);
        if (writers == perms::none) refuse("it is read-only");
        if (!may_write(path)) refuse(last_system_error());
    }

    /// The file that a chain of symbolic links leads to, which need not exist yet.
    [[nodiscard]] FUSEL_DETAIL_COLD std::filesystem::path end_of_links(std::filesystem::path path) const {
        constexpr int most_links = 64;
        for (int k = 0; k < most_links; ++k) {
            std::error_code no_link;
            const std::filesystem::path next = std::filesystem::read_symlink(path, no_link);
            if (no_link) return path;
            path = path.parent_path() / next;
        }
        refuse("its symbolic links do not end");
    }
};

/// Writes a header and then `count` pieces. All processes make them, and the first writes.
template <class Piece>
void write_file(const std::filesystem::path& path, const context_state& ctx, const std::string& header,
                std::size_t count, Piece piece) {
    std::unique_ptr<replacing_file> file;
    const auto on_first_rank = [&](auto action) {
        ctx.together(0, [&] {
            if (ctx.is_here(0)) action();
        });
    };
    on_first_rank([&] {
        file = std::make_unique<replacing_file>(path);
        file->write(header);
    });
    for (std::size_t k = 0; k < count; ++k) {
        const std::string bytes = piece(k);
        on_first_rank([&] { file->write(bytes); });
    }
    on_first_rank([&] { file->commit(); });
}

} // namespace fusel::detail
