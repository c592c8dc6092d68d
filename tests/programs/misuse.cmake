# Each mistake is a compile error that is short, and says what is wrong.
include(${CMAKE_CURRENT_LIST_DIR}/../support/scripts.cmake)

set(most_lines 20)
set(flags -std=c++20 -DFUSEL_COMPILED -I${SOURCE}/include ${INCLUDES})
file(WRITE ${SCRATCH}/all.hpp "#include <fusel/fusel.hpp>\n")
expect(0 ".*" ${COMPILER} ${flags} -x c++-header all.hpp -o all.hpp.gch)
if(CLANG)
  expect(0 "^$" ${CLANG} ${flags} -x c++-header all.hpp -o all.pch)
endif()

function(refuse statement pattern)
  file(WRITE ${SCRATCH}/wrong.cpp "void f(fusel::vector<double>& x, const fusel::vector<double>& fixed, std::vector<double>& host,
    fusel::vector<std::complex<double>>& z, fusel::matrix<double>& a, fusel::sparse_matrix<double>& s,
    fusel::symbolic<double> t) {\n${statement};\n}\n")
  if(CLANG AND "${ARGN}" STREQUAL "by_assertion") # which comes after the headers that lead to it
    expect(1 "^(In file included[^\n]*\n)*[^\n]*error: [^\n]*${pattern}" ${CLANG} ${flags} -include-pch all.pch
           -fsyntax-only wrong.cpp)
  elseif(CLANG)
    expect(1 "^[^\n]*error: [^\n]*${pattern}" ${CLANG} ${flags} -include-pch all.pch -fsyntax-only wrong.cpp)
  endif()
  # g++ can name no reason for a conversion, but then shows the line that has it. It gives that of a static assertion
  # after the templates that led there.
  if(NOT "${ARGN}" MATCHES "^(in_a_note|by_assertion)$")
    string(PREPEND pattern "^[^\n]*In function[^\n]*\n[^\n]*error: [^\n]*")
  endif()
  expect(1 "${pattern}" ${COMPILER} ${flags} -include all.hpp -fsyntax-only wrong.cpp)
  string(REGEX MATCHALL "\n" lines "${output}")
  list(LENGTH lines count)
  if(count GREATER most_lines)
    fail("'${statement}' gives ${count} lines:\n${output}")
  endif()
endfunction()

refuse("x = x % 2" "not defined for these element types")
refuse("x = x + a" "the operands differ in rank")
refuse("x = x + host" "copy it to a fusel::vector")
refuse("x = host" "use fusel::copy")
refuse("a = fusel::einsum<\"ij,jk\">(a, a)" "einsum needs an arrow")
refuse("x = fusel::einsum<\"ijk,j->i\">(a, x)" "one letter for each axis")
refuse("x = z" "another rank, or an imaginary part")
refuse("x = a" "another rank, or an imaginary part")
refuse("a = x" "another rank, or an imaginary part")
refuse("slice(x, 0, 1) = z" "another rank, or an imaginary part")
refuse("x += z" "cannot take this result")
refuse("if (x == fixed) {}" "use all_of, any_of or where" in_a_note)
refuse("slice(fixed, 0, 1) = 0" "read-only")
refuse("x + x = 0" "read-only")
refuse("fusel::sort(fixed)" "only a writable vector")
refuse("x = x * s" "a sparse matrix only multiplies")

refuse("a = a - mean(a, fusel::axis(0))" "keepdims")
refuse("a -= mean(a, fusel::axis(0))" "keepdims")
refuse("a = max(a, mean(a, fusel::axis(0)))" "keepdims")
refuse("a = a / sum(a, fusel::axis(1))" "keepdims, or add one with newaxis")
refuse("a(0, fusel::all, 1) = 0" "too many or too few indices")
refuse("x = x[x > 0]" "read it with compress" by_assertion)
refuse("x[a > 0] = 0" "a mask cannot have more axes" by_assertion)
refuse("a = recurrence(a, std::plus<>(), fusel::axis(0), a)" "one axis less than the inputs")
refuse("x = a * x" "use prod")
refuse("(void)dot(a, x)" "use prod")
refuse("fusel::tensor<double, 3>(x.context(), 6, 6, 6).fill(0)" "in braces")
refuse("x = fusel::where(~(x > 0), 1, 0)" "use ! to negate")
refuse("compress(x, x > 0) = 0" "temporary copy")
refuse("s.diagonal() += 1" "temporary copy")
refuse("host[0] += t" "declare it as fusel::symbolic")
refuse("t = std::exp(t)" "not std::exp" in_a_note)
refuse("t = t > 0 ? t : -t" "use all_of, any_of or where" in_a_note)

refuse("while (t > 0) t = t - 1" "branch or while_loop" in_a_note)

file(WRITE ${SCRATCH}/left_out.cpp "#include <vexcl/svm_vector.hpp>
vex::svm_vector<int> shared;
vex::vector_expression<int> tree;
void f(int x) { vex::clogs::sort(x), vex::compute::sort(x); }\n")
expect(1 "leaves out shared virtual memory.*leaves out VexCL's Proto.*leaves out the clogs.*leaves out the Boost.Compute" ${COMPILER} ${flags}
       -I${SOURCE}/include/fusel-vexcl -include all.hpp -fsyntax-only left_out.cpp)

finish()
