#pragma once

#include <fusel/io/npy.hpp>

#include <fusel/io/npy_header.hpp>
#include <fusel/runtime/context_state.hpp>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <chrono>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <system_error>
#include <vector>

namespace fusel::detail {

inline constexpr std::size_t npy_piece_bytes = std::size_t{16} << 20U;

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

FUSEL_DETAIL_COLD FUSEL_DETAIL_API void write_npy(const std::string& path, statement& s, node_id value) {
    const npy_header header{.of = s.nodes[value].of, .size = s.shape_of(value)};
    const std::size_t total = header.size.count() * size_of(header.of);
    const node_id flat = header.size.rank == 0 ? s.view(value, {shape::line(1)}) : s.flatten(value);
    const context ctx = s.ctx != nullptr ? context(share(*s.ctx)) : context();
    s.join(&state_of(ctx));
    byte_range source = s.bytes_of(flat);
    storage computed;
    if (source.data == nullptr || source.by_lines || header.of == type::boolean)
        source = {&(computed = materialize(s, flat))};

    std::unique_ptr<replacing_file> file;
    const auto on_first_rank = [&](auto action) {
        s.ctx->together(0, [&] {
            if (ctx.is_local(0)) action();
        });
    };
    on_first_rank([&] { (file = std::make_unique<replacing_file>(path))->write(header.text()); });
    std::string piece;
    for (std::size_t done = 0; done < total; done += piece.size()) {
        piece.resize(std::min(npy_piece_bytes, total - done));
        download(*source.data, source.first + done, piece.data(), piece.size());
        on_first_rank([&] { file->write(piece); });
    }
    on_first_rank([&] { file->commit(); });
}

/// Whether every value of one type is one of another.
inline bool converts_exactly(type from, type to) {
    if (is_small_float(to)) return from == to || size_of(from) == 1;
    if (is_integer(computed_type(from)))
        return is_integer(to) ? to != type::boolean ? holds(to, from) : from == to
                              : size_of(from) < size_of(real_part(to));
    return !is_integer(to) && (is_complex(to) || !is_complex(from)) &&
           size_of(real_part(from)) <= size_of(real_part(to));
}

class npy_reader {
public:
    npy_header header;

    FUSEL_DETAIL_COLD explicit npy_reader(const std::string& path) : subject_(concat({"cannot load ", path, ": "})) {
        std::error_code problem;
        left_ = std::filesystem::file_size(path, problem);
        if (problem) refuse(problem.message());
        in_.open(path, std::ios::binary);
        if (!in_) refuse(last_system_error());
        const std::string start = take(std::min<std::size_t>(left_, npy_header::magic.size()));
        if (start.starts_with("PK")) refuse("it is an archive, such as .npz; unpack it first");
        if (start != npy_header::magic) refuse(start.empty() ? "it is empty" : "it is no .npy file");
        const auto version = static_cast<unsigned char>(take(2)[0]);
        if (version < 1 || version > 3)
            refuse(concat({"its format has version ", version, ", and fusel reads 1 to 3"}));
        std::size_t length = 0;
        std::memcpy(&length, take(version == 1 ? 2 : 4).data(), version == 1 ? 2 : 4);
        if (length > npy_header::longest)
            refuse(concat({"its header claims ", length, " bytes, and the limit is ", npy_header::longest}));
        header = npy_header_parser(take(length), subject_).parse();
        if (header.size.count() > left_ / size_of(header.of))
            refuse(concat({"it is cut short: its header claims ", header.size.count(), " elements, and it has ",
                           left_ / size_of(header.of)}));
    }

    [[noreturn]] void refuse(std::string_view cause) const { fail<invalid_argument>({subject_, cause}); }

    /// The next elements, as the host has them.
    std::string elements(std::size_t count) {
        std::string bytes = take(count * size_of(header.of));
        const std::size_t word = size_of(header.of) / (is_complex(header.of) ? 2 : 1);
        for (std::size_t at = 0; header.big_endian && at < bytes.size(); at += word)
            std::reverse(&bytes[at], &bytes[at] + word);
        return bytes;
    }

private:
    std::string subject_;
    std::ifstream in_;
    std::size_t left_ = 0;

    std::string take(std::size_t count) {
        std::string bytes(count, '\0');
        if (!in_.read(bytes.data(), static_cast<std::streamsize>(count))) refuse("it is cut short");
        left_ -= count;
        return bytes;
    }
};

FUSEL_DETAIL_COLD FUSEL_DETAIL_API npy_contents read_npy(const std::string& path, const context& ctx, type wanted,
                                                         std::size_t rank) {
    context_state& state = state_of(ctx);
    std::unique_ptr<npy_reader> file;
    state.together(0, [&] {
        file = std::make_unique<npy_reader>(path);
        const npy_header& found = file->header;
        if (found.size.rank != rank)
            file->refuse(concat({"it has rank ", found.size.rank, ", and the target has rank ", rank}));
        if (!converts_exactly(found.of, wanted))
            file->refuse(concat({"its elements of type '", npy_header::code_of(found.of), "' could change as '",
                                 npy_header::code_of(wanted), "'; load them as they are, and then cast"}));
    });
    const npy_header& header = file->header;
    const std::size_t element = size_of(header.of), count = header.size.count();
    storage data = make_line(state, element, count);
    for (std::size_t done = 0; done < count; done += npy_piece_bytes / element) {
        std::string piece;
        state.together(0, [&] { piece = file->elements(std::min(npy_piece_bytes / element, count - done)); });
        upload(data, done * element, piece.data(), piece.size());
    }
    return {variable(std::move(data)).share(), header.of, header.size, header.by_columns};
}

FUSEL_DETAIL_API node_id npy_contents::as_node(statement& s, type to) const {
    if (size.rank == 0) return s.convert(s.single(data->current(), of, 0), to);
    const node_id flat = s.elements(data->current(), of);
    if (!by_columns) return s.convert(s.reshape(flat, size), to);
    shape stored;
    axis_plan view{size};
    for (std::size_t k = size.rank; k-- > 0;) {
        view.routes[stored.rank].driver = k;
        stored.add_axis(size.extents[k]);
    }
    return s.convert(s.view(s.reshape(flat, stored), view), to);
}

} // namespace fusel::detail
