#pragma once

// Which line of the user's program a thread is working for.
//
// A public function learns its caller's line from a default argument, `source_line line = here()`, and opens a
// `line_scope` with it. All that happens until the scope ends belongs to that line: errors, launches, waits and builds.
// A line within fusel's own headers opens no scope, so a solver's statements belong to the line that called the solver.
//
// C++ gives some calls no way to learn their line, such as one with any number of arguments. They count as *after* the
// last known one.

#include <fusel/base/text.hpp>

#include <atomic>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>

namespace fusel::detail {

/// A place in the user's source, and how some work relates to it: the work was asked for `at` that line, computes the
/// derivative of that line, or came some time `after` it. Unlike a `std::source_location`, it does not put the name of
/// the calling function into the program.
struct source_line {
    enum class relation : std::uint8_t { unknown, at, derivative_of, after };

    relation is;
    unsigned number;
    const char* file;

    // It has no default, so that `{}` in a user's call never means a line.
    constexpr source_line(relation how, unsigned line_number, const char* path)
        : is(how), number(line_number), file(path) {}

    /// Whether the work is known to come from this very line.
    [[nodiscard]] bool is_exact() const { return is == relation::at || is == relation::derivative_of; }

    /// This place with another relation. A line that is not exact stays as it is.
    [[nodiscard]] source_line as(relation other) const { return {is_exact() ? other : is, number, file}; }

    bool operator==(const source_line&) const = default;
};

inline constexpr source_line unknown_line(source_line::relation::unknown, 0, "");

/// As a default argument, it gives the line of the call.
constexpr source_line here(const char* file = __builtin_FILE(), unsigned number = __builtin_LINE()) {
    return {source_line::relation::at, number, file};
}

struct thread_lines {
    source_line current = unknown_line;
    std::span<const source_line> fused; ///< while a window runs: the lines that its present step stands for
    std::uint64_t scope_changes = 0;    ///< it tells one call at a line from the next
    const char* latest_file = nullptr;  ///< of the latest scope
    const char* its_lasting_copy = nullptr;
    const source_line* expects_nans = nullptr; ///< see `nans_expected`
};

inline thread_lines& lines_of_thread() {
    static constinit thread_local thread_lines own;
    return own;
}

inline source_line current_line() { return lines_of_thread().current; }

/// The lines that this thread's work belongs to just now. There is at least one.
inline std::span<const source_line> lines_at_work() {
    const thread_lines& own = lines_of_thread();
    return own.fused.empty() ? std::span(&own.current, 1) : own.fused;
}

/// A copy of a file's name that is never freed. The name itself goes when its module is unloaded.
FUSEL_DETAIL_COLD inline const char* lasting_copy(const char* file) {
    struct kept_name {
        std::string name;
        const kept_name* next;
    };
    static constinit std::atomic<const kept_name*> newest = nullptr;
    for (const kept_name* kept = newest; kept != nullptr; kept = kept->next)
        if (kept->name == file) return kept->name.c_str();

    auto* added = new kept_name{file, newest};
    while (!newest.compare_exchange_weak(added->next, added)) {
    }
    return added->name.c_str();
}

/// Makes a line the current one, unless it is in a library's header.
class line_scope {
public:
    FUSEL_DETAIL_NOINLINE explicit line_scope(source_line line) : outer_(current_line()) {
        const bool is_users_file = line.file == lines_of_thread().latest_file || !is_within_library(line.file);
        is_open_ = is_users_file && line.is != source_line::relation::unknown;
        if (is_open_) change_to({line.is, line.number, lasting_name(line.file)});
    }
    line_scope(const line_scope&) = delete;
    line_scope& operator=(const line_scope&) = delete;
    FUSEL_DETAIL_NOINLINE ~line_scope() {
        if (is_open_) change_to(outer_.is_exact() ? outer_ : current_line().as(source_line::relation::after));
    }

private:
    source_line outer_;
    bool is_open_ = false;

    /// The standard library and odeint make statements on behalf of the user, as fusel's own algorithms do.
    static bool is_within_library(const char* file) {
        for (const char* at = std::strstr(file, "include"); at != nullptr; at = std::strstr(at + 1, "include")) {
            std::string_view rest = at + std::strlen("include");
            if (!rest.starts_with('/') && !rest.starts_with('\\')) continue;
            rest.remove_prefix(1);
            if (is_folder_of_library(rest.substr(0, rest.find_first_of("/\\")))) return true;
        }
        return false;
    }

    static bool is_folder_of_library(std::string_view name) {
        return name == "fusel" || name == "c++" || name == "boost" || name.starts_with("boost-");
    }

    static const char* lasting_name(const char* file) {
        thread_lines& own = lines_of_thread();
        if (own.latest_file != file) own.its_lasting_copy = lasting_copy(file);
        own.latest_file = file;
        return own.its_lasting_copy;
    }

    static void change_to(source_line line) {
        lines_of_thread().current = line;
        ++lines_of_thread().scope_changes;
    }
};

/// Has a window's work belong to the lines of its statements, and not to the line that makes it run.
class fused_lines_scope {
public:
    explicit fused_lines_scope(std::span<const source_line> lines) : outer_(lines_of_thread().fused) {
        lines_of_thread().fused = lines;
    }
    fused_lines_scope(const fused_lines_scope&) = delete;
    fused_lines_scope& operator=(const fused_lines_scope&) = delete;
    ~fused_lines_scope() { lines_of_thread().fused = outer_; }

private:
    std::span<const source_line> outer_;
};

/// Has `FUSEL_CHECK` let the statements of the current line make NaNs, for an algorithm that deals with them itself.
/// Those of a user's callback have other lines, and are checked.
class nans_expected {
public:
    nans_expected() { lines_of_thread().expects_nans = &line_; }
    nans_expected(const nans_expected&) = delete;
    nans_expected& operator=(const nans_expected&) = delete;
    ~nans_expected() { lines_of_thread().expects_nans = outer_; }

    static bool at_current_line() {
        const thread_lines& own = lines_of_thread();
        return own.expects_nans != nullptr && *own.expects_nans == own.current;
    }

private:
    source_line line_ = current_line();
    const source_line* outer_ = lines_of_thread().expects_nans;
};

/// Such as `heat.cpp:12, 13, after heat.cpp:20`.
FUSEL_DETAIL_COLD inline std::string describe(std::span<const source_line> lines) {
    using enum source_line::relation;
    std::string text;
    source_line previous = unknown_line;
    for (const source_line& line : lines) {
        if (line.is == unknown)
            append_item(text, {"an unknown line"});
        else if (line.is == after)
            append_item(text, {"after ", line.file, ":", line.number});
        else if (line.is == previous.is && line.file == previous.file)
            append_item(text, {line.number});
        else
            append_item(text, {line.is == derivative_of ? "the derivative of " : "", line.file, ":", line.number});
        previous = line;
    }
    return text;
}

/// What an error's message ends with, if it names its lines.
inline constexpr std::string_view line_remark = " (line: ";

/// An error's cause, with the current line unless that is not known or the cause has one.
FUSEL_DETAIL_COLD inline std::string with_current_line(const std::string& cause) {
    const source_line line = current_line();
    if (line.is == source_line::relation::unknown || contains(cause, line_remark)) return cause;
    return concat({cause, line_remark, describe({&line, 1}), ")"});
}

} // namespace fusel::detail
