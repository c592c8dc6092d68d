#pragma once

#include <fusel/expr/host_scalar.hpp>
#include <fusel/runtime/context_state.hpp>

#include <cerrno>
#include <chrono>
#include <filesystem>
#include <fstream>
#include <memory>
#include <string>
#include <system_error>

namespace fusel::detail {

inline std::string last_system_error() { return std::generic_category().message(errno); }

/// A file that takes the place of another only when it is whole.
class replacing_file {
public:
    FUSEL_DETAIL_COLD explicit replacing_file(const std::string& path) : name_(path) {
        std::error_code ignored;
        target_ = std::filesystem::weakly_canonical(path, ignored);
        earlier_ = std::filesystem::status(target_, ignored);
        if (exists(earlier_) && !is_regular_file(earlier_)) refuse("it is no ordinary file");
        draft_ = target_.parent_path() /
                 concat({".fusel-", std::chrono::steady_clock::now().time_since_epoch().count(), "-", take_serials(1)});
        out_.open(draft_, std::ios::binary);
        if (!out_) refuse(last_system_error());
    }

    replacing_file(const replacing_file&) = delete;
    replacing_file& operator=(const replacing_file&) = delete;

    ~replacing_file() {
        out_.close();
        std::error_code ignored;
        std::filesystem::remove(draft_, ignored);
    }

    void write(std::string_view bytes) {
        if (!out_.write(bytes.data(), static_cast<std::streamsize>(bytes.size()))) refuse(last_system_error());
    }

    FUSEL_DETAIL_COLD void commit() {
        out_.close();
        if (!out_) refuse(last_system_error());
        std::error_code problem;
        if (exists(earlier_)) std::filesystem::permissions(draft_, earlier_.permissions(), problem);
        std::filesystem::rename(draft_, target_, problem);
        if (problem) refuse(problem.message());
    }

private:
    std::string name_;
    std::filesystem::path target_, draft_;
    std::filesystem::file_status earlier_;
    std::ofstream out_;

    [[noreturn]] void refuse(std::string_view cause) const {
        fail<invalid_argument>({"cannot save ", name_, ": ", cause});
    }
};

/// Writes a header and then `count` pieces. All processes make them, and the first writes.
template <class Piece>
void write_file(const std::string& path, const context_state& ctx, const std::string& header, std::size_t count,
                Piece piece) {
    std::unique_ptr<replacing_file> file;
    const auto on_first_rank = [&](auto action) {
        ctx.together(0, [&] {
            if (ctx.is_here(0)) action();
        });
    };
    on_first_rank([&] { (file = std::make_unique<replacing_file>(path))->write(header); });
    for (std::size_t k = 0; k < count; ++k) {
        const std::string bytes = piece(k);
        on_first_rank([&] { file->write(bytes); });
    }
    on_first_rank([&] { file->commit(); });
}

} // namespace fusel::detail
