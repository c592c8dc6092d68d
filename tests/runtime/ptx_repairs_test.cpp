#include "support/fixture.hpp"

#include <fusel/runtime/ptx_repairs.hpp>

TEST_CASE("PTX loses its integer negations where it has an integer minimum or maximum", "[quick]") {
    using fusel::detail::repaired_ptx;
    const std::string negations = "\tneg.s32 \t%r4, %r1;\n\tneg.s16 \t%rs2, %rs2;\n\tneg.f32 \t%f1, %f2;\n";
    CHECK(repaired_ptx(negations + "\tmax.s32 \t%r6, %r4, %r5;\n") ==
          "not.b32 \t%r4, %r1; add.s32 \t%r4, \t%r4, 1;\nnot.b16 \t%rs2, %rs2; add.s16 \t%rs2, \t%rs2, 1;\n"
          "\tneg.f32 \t%f1, %f2;\n\tmax.s32 \t%r6, %r4, %r5;\n");

    const std::string harmless = negations + "\tmax.f32 \t%f3, %f1, %f2;\n";
    CHECK(repaired_ptx(harmless) == harmless);
}
