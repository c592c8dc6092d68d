#pragma once

#include <fusel/base/error.hpp>

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <string>
#include <string_view>

namespace fusel::detail {

/// Text as a string of JSON, with its quotes.
FUSEL_DETAIL_COLD inline std::string json_string(std::string_view text) {
    constexpr std::string_view hex_digits = "0123456789abcdef";
    std::string quoted = "\"";
    for (const char c : text) {
        const auto code = static_cast<unsigned char>(c);
        if (code < ' ') {
            append(quoted, {"\\u00", hex_digits.substr(code / 16U, 1), hex_digits.substr(code % 16U, 1)});
            continue;
        }
        if (c == '"' || c == '\\') quoted += '\\';
        quoted += c;
    }
    return quoted + '"';
}

/// The file that `FUSEL_TRACE` asks for, in Chrome's Trace Event Format. Each event is written as it comes, and viewers
/// accept the file without its end, so a crash leaves most of it usable. Its owner locks it.
class timeline_file {
public:
    /// A span of time on a track, in nanoseconds.
    struct slice {
        std::size_t track;
        std::int64_t start, end;
        std::string_view activity, lines;
        std::size_t bytes;
    };

    [[nodiscard]] bool is_open() const { return file_ != nullptr; }

    /// Throws `invalid_argument`.
    FUSEL_DETAIL_COLD void open(const std::string& path) {
        file_ = std::fopen(path.c_str(), "w"); // NOLINT(*-owning-memory)
        if (file_ == nullptr) fail<invalid_argument>({"FUSEL_TRACE names ", path, ", which cannot be written"});
        write(R"([{"ph":"M","pid":1,"name":"process_name","args":{"name":"fusel"}})");
    }

    FUSEL_DETAIL_COLD void name_track(std::size_t track, std::string_view name) {
        write(concat({",\n", R"({"ph":"M","pid":1,"tid":)", track, R"(,"name":"thread_name","args":{"name":)",
                      json_string(name), "}}"}));
    }

    FUSEL_DETAIL_COLD void add(const slice& span) {
        write(
            concat({",\n", R"({"ph":"X","pid":1,"tid":)", span.track, R"(,"ts":)", microseconds(span.start),
                    R"(,"dur":)", microseconds(span.end - span.start), R"(,"name":)",
                    json_string(concat({span.activity, ": ", span.lines})), R"(,"args":{"bytes":)", span.bytes, "}}"}));
    }

    FUSEL_DETAIL_COLD void close() {
        write("]\n");
        if (file_ != nullptr && std::fclose(file_) != 0)
            std::fputs("fusel: the file of FUSEL_TRACE is incomplete\n", stderr); // NOLINT(*-owning-memory)
        file_ = nullptr;
    }

private:
    std::FILE* file_ = nullptr;

    // Each piece is flushed, so that the child of a fork has none to write a second time.
    void write(const std::string& text) {
        if (file_ == nullptr) return;
        std::fputs(text.c_str(), file_);
        std::fflush(file_);
    }

    /// The format counts microseconds. An exponent needs no decimal point, which the locale might change.
    static std::string microseconds(std::int64_t nanoseconds) { return concat({nanoseconds, "e-3"}); }
};

} // namespace fusel::detail
