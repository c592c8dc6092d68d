#include "support/host_array.hpp"
#include "support/scratch_file.hpp"

#include <fusel/io/npy_header.hpp>

#include <filesystem>
#include <fstream>

namespace {

using namespace std::string_literals;

struct npy_file : scratch_file {
    npy_file() : scratch_file("array.npy") {}

    using scratch_file::set;

    void set(char version, const std::string& header, const std::string& data) const {
        set("\x93NUMPY"s + version + '\0' + static_cast<char>(header.size()) + std::string(version == 1 ? 1 : 3, '\0') +
            header + data);
    }
};

std::string npy_fields(const std::string& type, const std::string& shape, const std::string& by_columns = "False") {
    return "{'descr': " + type + ", 'fortran_order': " + by_columns + ", 'shape': " + shape + ", }\n";
}

} // namespace

TEST_CASE("a saved file has NumPy's bytes, and loads again", "[quick]") {
    const fusel::context ctx = each_context();
    const npy_file file;
    fusel::save_npy(file.path, fusel::vector<short>(ctx, {1, -2}));
    CHECK(file.bytes() == "\x93NUMPY\1\0v\0{'descr': '<i2', 'fortran_order': False, 'shape': (2,), }"s +
                              std::string(60, ' ') + "\n\1\0\xfe\xff"s);

    const host_array model = host_array::mixed({5, 7, 9});
    fusel::save_npy(file.path.string(), model.on(ctx, 2));
    fusel::tensor<int, 3> loaded(ctx, {1, 1, 1});
    fusel::load_npy(file.path, loaded);
    check_elements(loaded, model.values());
}

TEST_CASE("each version, order and byte order is read, as are no axes and no elements") {
    const fusel::context ctx = each_context();
    const npy_file file;
    fusel::matrix<double> a(ctx, 1, 1);
    file.set(2, npy_fields("'>i2'", "(2L, 3L)", "True"), "\0\1\0\2\0\3\1\0\0\5\xff\xff"s);
    fusel::load_npy(file.path, a);
    check_elements(a, std::vector<double>{1, 3, 5, 2, 256, -1});
    file.set(3, R"({"shape":(3,),"fortran_order":False,"descr":"<f2"})", "\0\xc1\1\0\0\x7c"s);
    fusel::load_npy(file.path, a.row(0));
    check_elements(a, std::vector<double>{-2.5, 0x1p-24, infinity, 2, 256, -1});
    fusel::scalar<std::complex<float>> z(ctx);
    file.set(1, npy_fields("'>c8'", "()"), "\x3f\x80\0\0\xc0\0\0\0"s);
    fusel::load_npy(file.path, z);
    fusel::save_npy(file.path, 2 * z);
    fusel::load_npy(file.path, z);
    CHECK(z.get() == std::complex<float>(2, -4));
    fusel::save_npy(file.path, fusel::matrix<bool>(ctx, 0, 4));
    fusel::load_npy(file.path, a);
    CHECK(a.shape() == std::array<std::size_t, 2>{0, 4});
}

TEST_CASE("a file passes in pieces", "[large]") {
    const fusel::context ctx = each_context();
    const npy_file file;
    fusel::vector<std::int64_t> x(ctx);
    fusel::save_npy(file.path, fusel::iota(ctx, 2200001));
    fusel::load_npy(file.path, x);
    check_elements(x, tabulate(2200001, [](std::int64_t i) { return i; }));
}

TEST_CASE("a bad file is named with the cause, and nothing is lost") {
    const fusel::context ctx = each_context();
    const npy_file file;
    fusel::vector<float> x(ctx, {1, 2});
    const auto refused = [&](const char* cause) {
        check_error<fusel::invalid_argument>([&] { fusel::load_npy(file.path, x); }, {"array.npy", cause});
    };
    refused("No such file");
    for (const auto& [bytes, cause] : {std::pair("", "empty"),
                                       {"1,2,3", "no .npy"},
                                       {"PK\3\4", ".npz"},
                                       {"\x93NUMPY\4\1", "version 4"},
                                       {"\x93NUMPY\1\1\1\1{", "cut short"}}) {
        file.set(bytes);
        refused(cause);
    }
    for (const auto& [type, shape, cause] : {std::array{"'<f4'", "(3,)", "claims 3 elements, and it has 2"},
                                             {"'<f4'", "(999999999999999,)", "cut short"},
                                             {"'|O'", "(1,)", "objects"},
                                             {"[('a', '<f4')]", "(1,)", "records"},
                                             {"'<U1'", "(1,)", "'U1'"},
                                             {"'<f4'", "(1, 2)", "rank 2"},
                                             {"'<f4'", "(-1,)", "damaged"},
                                             {"'<f8'", "(1,)", "could change"},
                                             {"'<i4'", "(1,)", "could change"}}) {
        file.set(1, npy_fields(type, shape), "12345678");
        refused(cause);
    }
    fusel::save_npy(file.path, x);
    check_error<fusel::size_mismatch>([&] { fusel::load_npy(file.path, slice(x, 0, 1)); }, {"array.npy", "2 elements"});
    check_elements(x, std::vector<float>{1, 2});

    const std::string earlier = file.bytes();
    check_error<fusel::out_of_range>([&] { fusel::save_npy(file.path, permute(x, fusel::iota(ctx, 3))); });
    check_error<fusel::invalid_argument>([&] { fusel::save_npy(file.folder / "absent" / "x.npy", x); },
                                         {"x.npy", "No such file"});
    check_error<fusel::invalid_argument>([&] { fusel::save_npy(file.folder, x); }, {"no ordinary file"});
    CHECK(file.bytes() == earlier);
    CHECK(std::distance(std::filesystem::directory_iterator(file.folder), {}) == 1);
}

TEMPLATE_TEST_CASE("a file is loaded only as a type that has all values of its own", "", bool, std::int8_t,
                   std::uint16_t, std::int64_t, std::uint64_t, float, double) {
    const fusel::context ctx = each_context();
    const npy_file file;
    using limits = std::numeric_limits<TestType>;
    fusel::vector<TestType> x(ctx, 1);
    const auto try_to_load = [&]<class Stored>(Stored /*kind*/, const char* code) {
        using stored = std::numeric_limits<Stored>;
        const bool has_all = stored::digits <= limits::digits && (limits::is_signed || !stored::is_signed) &&
                             (stored::is_integer || !limits::is_integer);
        file.set(1, npy_fields(code, "(0,)"), "");
        INFO(code);
        if (has_all)
            CHECK_NOTHROW(fusel::load_npy(file.path, x));
        else
            check_error<fusel::invalid_argument>([&] { fusel::load_npy(file.path, x); }, {"could change"});
    };
    try_to_load(bool{}, "'|b1'");
    try_to_load(std::int8_t{}, "'|i1'");
    try_to_load(std::uint8_t{}, "'|u1'");
    try_to_load(std::int16_t{}, "'<i2'");
    try_to_load(std::uint32_t{}, "'<u4'");
    try_to_load(std::int64_t{}, "'<i8'");
    try_to_load(std::uint64_t{}, "'<u8'");
    try_to_load(float{}, "'<f4'");
    try_to_load(double{}, "'<f8'");
}

TEST_CASE("a damaged header is refused, or is one that reads back as it is written") {
    namespace detail = fusel::detail;
    const std::string alphabet = "{}()[],:'\" 0123456789-LTF<>|fic\n\0\xff"s;
    std::mt19937 bits(1);
    int accepted = 0, unequal = 0;
    for (int round = 0; round < 20000; ++round) {
        std::string text = npy_fields("'<f8'", "(12, 3, 456)");
        for (int k = 0; k <= round % 3; ++k)
            text.replace(bits() % text.size(), bits() % 3, bits() % 20 == 0 ? 25 : bits() % 2,
                         alphabet[bits() % alphabet.size()]);
        detail::npy_header header;
        try {
            header = detail::npy_header_parser(text, "").parse();
        } catch (const fusel::invalid_argument&) {
            continue;
        }
        const detail::npy_header again = detail::npy_header_parser(header.text().substr(10), "").parse();
        ++accepted;
        unequal += again.of != header.of || again.size != header.size ? 1 : 0;
    }
    CHECK((accepted > 100 && accepted < 10000 && unequal == 0));
}
