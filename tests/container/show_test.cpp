#include "support/fixture.hpp"

// The expected texts are what NumPy 1.24 prints.

TEST_CASE("show writes numbers as NumPy does") {
    const fusel::context ctx = each_context();
    CHECK(fusel::show(fusel::vector<int>(ctx, {1, -20, 300})) == "[  1 -20 300]");
    CHECK(fusel::show(fusel::vector<int>(ctx, 0)) == "[]");
    CHECK(fusel::show(fusel::vector<bool>(ctx, {true, false})) == "[ True False]");
    CHECK(fusel::show(fusel::matrix<float>(ctx, 2, 2, {1, 2.5F, -0.1F, 40})) == "[[ 1.   2.5]\n"
                                                                                " [-0.1 40. ]]");
    CHECK(fusel::show(fusel::vector<float>(ctx, {1e-5F, 1.25F, 0})) == "[1.00e-05 1.25e+00 0.00e+00]");
    CHECK(fusel::show(fusel::vector<float>(
              ctx, {1, static_cast<float>(not_a_number), static_cast<float>(-infinity)})) == "[  1.  nan -inf]");
    CHECK(fusel::show(fusel::vector<std::complex<float>>(ctx, {{1, 2.5F}, {-3, -4}})) == "[ 1.+2.5j -3.-4.j ]");
    CHECK(fusel::show(fusel::scalar<int>(ctx, 7)) == "7");
    CHECK(fusel::show(fusel::scalar<float>(ctx, 3)) == "3.0");
    CHECK(fusel::show(fusel::scalar<double>(ctx, 1.0 / 3)) == "0.3333333333333333");
    CHECK(fusel::show(fusel::scalar<double>(ctx, -2.5e-7)) == "-2.5e-07");
    CHECK(fusel::show(fusel::scalar<std::complex<float>>(ctx, {1, -2.5F})) == "(1-2.5j)");
    CHECK(fusel::show(fusel::vector<fusel::half>(ctx, {fusel::half(0.1), fusel::half(3.14159)})) == "[0.1  3.14]");
}

TEST_CASE("show wraps long rows, and parts the blocks of three axes") {
    const fusel::context ctx = each_context();
    CHECK(fusel::show(fusel::iota(ctx, 30) * 100) ==
          "[   0  100  200  300  400  500  600  700  800  900 1000 1100 1200 1300\n"
          " 1400 1500 1600 1700 1800 1900 2000 2100 2200 2300 2400 2500 2600 2700\n"
          " 2800 2900]");
    CHECK(fusel::show(reshape(fusel::iota(ctx, 8), 2, 2, 2)) == "[[[0 1]\n"
                                                                "  [2 3]]\n"
                                                                "\n"
                                                                " [[4 5]\n"
                                                                "  [6 7]]]");
}

TEST_CASE("show downloads only the edges of a large array") {
    const fusel::context ctx = each_context();
    const fusel::matrix<int, fusel::column_major> a = reshape(fusel::iota(ctx, 5000), 50, 100);
    const std::size_t before = ctx.stats().bytes_downloaded;
    CHECK(fusel::show(a) == "[[   0    1    2 ...   97   98   99]\n"
                            " [ 100  101  102 ...  197  198  199]\n"
                            " [ 200  201  202 ...  297  298  299]\n"
                            " ...\n"
                            " [4700 4701 4702 ... 4797 4798 4799]\n"
                            " [4800 4801 4802 ... 4897 4898 4899]\n"
                            " [4900 4901 4902 ... 4997 4998 4999]]");
    CHECK(ctx.stats().bytes_downloaded - before == 36 * sizeof(int));
}
