#include "support/scratch_file.hpp"
#include "support/sparse.hpp"

#include <fusel/io/matrix_market_parser.hpp>

namespace {

const std::string market_banner = "%%MatrixMarket matrix ";

} // namespace

TEST_CASE("every field, symmetry and layout of Matrix Market is read, in the forms that files have") {
    const fusel::context ctx = each_context();
    const scratch_file file("a.mtx"), saved("b.mtx", shared_folder());
    using number = std::complex<double>;
    const number i(0, 1);
    const std::vector<std::pair<std::string, std::vector<number>>> cases{
        {market_banner + "coordinate real general\n2 2 3\n1 2 1.5\n2 1 -2\n1 2 +.5e1", {0, 6.5, -2, 0}},
        {"\xef\xbb\xbf  %%matrixmarket MATRIX Coordinate\tReal Symmetric \r\n\r\n  % note\r\n2\t2 2\r\n\r\n1 2 "
         "1.5D+1\r\n2 2 1.0-002\r\n\r\n",
         {0, 15, 15, 0.01}},
        {market_banner + "coordinate pattern symmetric\r2 2 2\r1 1\r2 1\r", {1, 1, 1, 0}},
        {market_banner + "coordinate pattern general\n2 2 3\n2 1 7\n1 2 0 -1.5\n2 2\n", {0, 1, 1, 1}},
        {market_banner + "coordinate real skew-symmetric\n2 2 2\n1 2 1\n1 2 2\n", {0, 3, -3, 0}},
        {market_banner + "coordinate integer skew-symmetric\n2 2 1\n2 1 7\n", {0, -7, 7, 0}},
        {market_banner + "coordinate complex hermitian\n2 2 2\n2 1 1 2\n1 1 3 0\n",
         {3, 1.0 - 2.0 * i, 1.0 + 2.0 * i, 0}},
        {market_banner + "array real general\n2 2\n1\n2\n1e-400\n-Inf\n", {1, 0, 2, -infinity}},
        {market_banner + "array complex symmetric\n2 2\n1 0\n0 1\n3 0\n", {1, i, i, 3}},
        {market_banner + "array real skew-symmetric\n2 2\n4\n", {0, -4, 4, 0}},
        {market_banner + "coordinate real general\n2 2 0\n", {0, 0, 0, 0}}};
    for (const auto& [text, expected] : cases) {
        INFO(text);
        file.set(text);
        fusel::matrix<number> dense(ctx, 1, 1);
        fusel::load_matrix_market(file.path, dense);
        check_elements(dense, expected);
        fusel::save_matrix_market(saved.path, fusel::load_matrix_market<number>(ctx, file.path));
        fusel::load_matrix_market(saved.path, dense);
        check_elements(dense, expected);
    }
    file.set("%%MatrixMarket vector coordinate integer general\n3 1\n2 -5\n");
    fusel::vector<short> x(ctx, 1);
    fusel::load_matrix_market(file.path, x);
    check_elements(x, std::vector<short>{0, -5, 0});
}

TEST_CASE("a bad Matrix Market file is named with its line, and the target keeps its values", "[quick]") {
    const fusel::context ctx = each_context();
    const scratch_file file("a.mtx");
    fusel::matrix<float> kept(ctx, 1, 1, 7);
    for (const auto& [text, cause] : std::vector<std::pair<std::string, const char*>>{
             {"coordinate real general\n2 2 1\n1 1\n", "line 3: the value is missing"},
             {"coordinate real general\n2 2 1\n1 1 1 0\n", "line 3: '0' is one field too many"},
             {"coordinate real general\n2 2 1\n\n1 1 1,5\n", "line 4: '1,5' is no number"},
             {"coordinate real general\n2 2 1\n0 1 1\n", "line 3: the row 0 is not from 1 to 2"},
             {"coordinate real general\n2 2 1\n1 1 1e39\n", "does not fit"},
             {"coordinate real general\n2 2 99999999999999\n1 1 1\n", "ends after 1 of its 99999999999999"},
             {"coordinate real general\n2 2 1\n1 1 1\n2 2 1\n", "line 4: there are more than the 1"},
             {"coordinate real symmetric\n2 2 2\n2 1 1\n1 2 1\n", "line 4: a second triangle"},
             {"coordinate real general\n2 2 2\n1 2 3e38\n1 2 3e38\n",
              "line 4: the sum of the 2 entries in row 1, column 2"},
             {"coordinate pattern general\n2 2 1\n1 1 x\n", "line 3: 'x' is no number"},
             {"coordinate real symmetric\n2 3 0\n", "only a square"},
             {"coordinate integer general\n1 1 1\n1 1 0.5\n", "no integer"},
             {"coordinate complex general\n1 1 0\n", "line 1: its values are complex"},
             {"array real general\n1000000000 1000000000\n1\n", "ends after 1"},
             {"coordinate real\n", "the symmetry is missing"}}) {
        file.set(market_banner + text);
        check_error<fusel::invalid_argument>([&] { fusel::load_matrix_market(file.path, kept); }, {"a.mtx", cause});
    }
    check_error<fusel::invalid_argument>([&] { return fusel::load_matrix_market<float>(ctx, file.folder / "absent"); },
                                         {"absent"});
    check_elements(kept, std::vector{7.0F});
}

TEMPLATE_TEST_CASE("saving and loading a Matrix Market file gives the same bits", "", float, double) {
    const fusel::context ctx = each_context();
    const scratch_file file("a.mtx", shared_folder());
    using word = std::conditional_t<sizeof(TestType) == 4, std::uint32_t, std::uint64_t>;
    std::mt19937_64 bits(1);
    const auto words = tabulate(500, [&](std::size_t k) {
        const auto x = std::bit_cast<TestType>(static_cast<word>(bits()));
        return std::bit_cast<word>(k == 0          ? -TestType{0}
                                   : std::isnan(x) ? std::numeric_limits<TestType>::denorm_min()
                                                   : x);
    });
    const fusel::vector<word> given(ctx, words);
    const auto place = fusel::iota(ctx, 500);
    const auto values = given.template reinterpret<TestType>();
    fusel::save_matrix_market(file.path,
                              fusel::sparse_matrix<TestType>::from_triplets(ctx, 500, 600, place, place, values));
    const fusel::vector diagonal = fusel::load_matrix_market<TestType>(ctx, file.path).diagonal();
    check_elements(diagonal.template reinterpret<word>(), words);
    fusel::save_matrix_market(file.path, reshape(values, 20, 25));
    fusel::vector<TestType> back(ctx, 500);
    fusel::load_matrix_market(file.path, reshape(back, 20, 25));
    check_elements(back.template reinterpret<word>(), words);
}

TEMPLATE_TEST_CASE("integers pass through a Matrix Market file exactly, and sums past their type are refused", "", bool,
                   std::int8_t, int, std::int64_t, std::uint64_t) {
    const fusel::context ctx = each_context();
    const scratch_file file("a.mtx"), saved("b.mtx", shared_folder());
    constexpr TestType least = std::numeric_limits<TestType>::min(), most = std::numeric_limits<TestType>::max();
    const std::vector<TestType> values{least, most, 1, static_cast<TestType>(most - 1)};
    fusel::save_matrix_market(saved.path, fusel::matrix<TestType>(ctx, 2, 2, values));
    const std::string low = std::to_string(least), high = std::to_string(most);
    CHECK(saved.bytes().ends_with("integer general\n2 2\n" + low + "\n1\n" + high + "\n" + std::to_string(most - 1) +
                                  "\n"));
    fusel::matrix<TestType> loaded(ctx, 1, 1);
    fusel::load_matrix_market(saved.path, loaded);
    check_elements(loaded, values);

    const auto load_repeats = [&](const std::vector<std::string>& terms) {
        std::string text = market_banner + "coordinate integer general\n1 1 " + std::to_string(terms.size());
        for (const std::string& term : terms) text += "\n1 1 " + term;
        file.set(text);
        fusel::load_matrix_market(file.path, loaded);
    };
    check_error<fusel::invalid_argument>([&] { load_repeats({high, "1"}); }, {"line 4: the sum", "does not fit"});
    check_error<fusel::invalid_argument>([&] { load_repeats({high, high, high}); }, {"does not fit"});
    check_error<fusel::invalid_argument>([&] { load_repeats({low, "-1"}); }, {"does not fit"});
    check_elements(loaded, values);
    if constexpr (std::is_signed_v<TestType>) {
        load_repeats({high, high, low});
        check_elements(loaded, std::vector<TestType>{most - 1});
        file.set(market_banner + "array integer skew-symmetric\n2 2\n" + low);
        check_error<fusel::invalid_argument>([&] { fusel::load_matrix_market(file.path, loaded); }, {"the negative"});
    }
}

TEST_CASE("an integer in a Matrix Market file is read exactly in any spelling, or is refused") {
    const fusel::context ctx = each_context();
    const scratch_file file("a.mtx");
    fusel::vector<std::int64_t> x(ctx, 1);
    file.set(market_banner + "array real general\n6 1\n1700000000000000001\n+1.700000000000000001D18\n-12300e-2\n"
                             "007.\n-0.0e999999\n9e18\n");
    fusel::load_matrix_market(file.path, x);
    check_elements(
        x, std::vector<std::int64_t>{1700000000000000001, 1700000000000000001, -123, 7, 0, 9000000000000000000});
    for (const char* text : {"9223372036854775808", "-9223372036854775809", "18446744073709551617", "2e19", "1e999999",
                             "9007199254740992.5", "1e-400", "inf", "nan"}) {
        file.set(market_banner + "array real general\n1 1\n" + text);
        check_error<fusel::invalid_argument>([&] { fusel::load_matrix_market(file.path, x); }, {text, "does not fit"});
    }
}

TEST_CASE("repeats in a sparse Matrix Market file are refused only if their sum overflows") {
    const fusel::context ctx = each_context();
    const scratch_file file("a.mtx");
    file.set(market_banner + "coordinate real general\n2 2 5\n1 1 3e38\n2 2 inf\n1 1 3e38\n2 2 1\n1 1 -3e38\n");
    check_elements(fusel::load_matrix_market<float>(ctx, file.path).diagonal(),
                   std::vector{3e38F, std::numeric_limits<float>::infinity()});
    file.set(market_banner + "coordinate complex general\n1 1 2\n1 1 0 1e308\n1 1 0 1e308\n");
    check_error<fusel::invalid_argument>(
        [&] { return fusel::load_matrix_market<std::complex<double>>(ctx, file.path); }, {"line 4: the sum"});
}

TEST_CASE("damaged Matrix Market text is refused, or gives entries within its size") {
    const std::array<std::string, 2> whole{
        market_banner + "coordinate complex hermitian\n% c\n3 3 3\n1 1 1 0\n1 3 1d2 -.5\n3 2 nan inf\n",
        market_banner + "array integer skew-symmetric\n3 3\n1\n-2\n3\n"};
    const std::string_view marks = "0123456789 \t\r\n%+-.eEdD,\xff";
    std::mt19937 bits(1);
    std::size_t refused = 0, outside = 0;
    for (std::size_t trial = 0; trial < 20000; ++trial) {
        std::string text = whole.at(trial % 2);
        for (std::size_t edits = 1 + bits() % 3; edits > 0; --edits)
            text.replace(bits() % text.size(), bits() % 3, bits() % 3 * (trial % 7 == 0 ? 9 : 1),
                         marks[bits() % marks.size()]);
        try {
            const auto found = fusel::detail::market_parser(text, "", fusel::detail::type::c64).parse();
            for (std::size_t k = 0; k < found.entries.size(); ++k)
                if (static_cast<std::size_t>(found.entries[k].row) >= found.rows ||
                    static_cast<std::size_t>(found.entries[k].column) >= found.cols)
                    ++outside;
        } catch (const fusel::invalid_argument&) {
            ++refused;
        }
    }
    CHECK(outside == 0);
    CHECK((refused > 10000 && refused < 20000));
}
