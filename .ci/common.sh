# shellcheck shell=bash disable=SC2034 # the scripts beside it use the variables
# What the scripts in .ci share. They read it from the root of the checkout.

jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}

# Tools, and records of what has passed. It lies outside the checkout, as do the caches of ccache and PoCL, so that a
# fresh clone finds it.
export FUSEL_CHECKS_CACHE=${FUSEL_CHECKS_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/fusel-checks}

# clang-tidy reads the benchmarks too, and so needs their libraries.
lint_packages=(clang-19 clang-format-19 clang-tidy-19 shellcheck libbenchmark-dev libviennacl-dev)
# The versions of ruff and mypy that .ci/run pins come before any others. Their folder has nothing else, since the
# Python that conda installs beside them must not replace the system's.
PATH=$FUSEL_CHECKS_CACHE/linters/commands:$PATH

strict_warnings=(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wsign-conversion -Werror)

# Prints the compiler's flags for fusel's headers and the optional libraries.
header_flags() {
    local folder
    echo -std=c++20 -Iinclude -Iinclude/fusel-vexcl -isystem /usr/include/eigen3 -DOMPI_SKIP_MPICXX
    for folder in $(mpicxx --showme:incdirs); do echo -isystem "$folder"; done
}

# Prints each header as a program would include it.
header_names() {
    find include/fusel include/fusel-vexcl/vexcl -name '*.hpp' | sed -E 's|^include/(fusel-vexcl/)?||' | sort
}

# from_conda NAME PACKAGE... installs what Debian lacks into $FUSEL_CHECKS_CACHE/NAME, unless it is there.
from_conda() {
    local folder=$FUSEL_CHECKS_CACHE/$1
    shift
    if [ "$(cat "$folder/installed" 2>/dev/null)" = "$*" ]; then return; fi
    if ! command -v micromamba >/dev/null; then
        echo "This needs micromamba, to install $* from conda-forge." >&2
        return 1
    fi
    rm -rf "$folder"
    micromamba create -q -y -p "$folder" -c conda-forge "$@"
    echo "$*" >"$folder/installed"
}

# Prints one hash of the names and contents of all files in the given files and folders.
digest() {
    find "$@" -name __pycache__ -prune -o -type f -print0 | sort -z | xargs -0 sha256sum | sha256sum | cut -d' ' -f1
}

checkout_digest() {
    local entries
    mapfile -t entries < <(find . -mindepth 1 -maxdepth 1 ! -name .git ! -name 'build*')
    digest "${entries[@]}"
}

# has_passed CHECK HASH and record_pass CHECK HASH let a check skip contents that it has seen.
has_passed() { [ -e "$FUSEL_CHECKS_CACHE/passed/$1/$2" ]; }
record_pass() {
    mkdir -p "$FUSEL_CHECKS_CACHE/passed/$1"
    touch "$FUSEL_CHECKS_CACHE/passed/$1/$2"
}

# configure_tests PART... configures build/test, and fails if one of these parts lacks tests for want of a tool.
configure_tests() {
    local output part
    output=$(cmake --preset test)
    for part in "$@"; do
        if grep "Left out of $part:" <<<"$output"; then return 1; fi
    done
}

# Builds what one part of the tests needs, and runs it. tests/cmake/parts.cmake defines the parts.
test_part() {
    cmake --build build/test --parallel "$jobs" --target "$1" &&
        ctest --test-dir build/test --parallel "$jobs" --output-on-failure --no-tests=error --no-label-summary -L "^$1\$"
}

times=()
failed=()

# timed NAME COMMAND... runs the command, and keeps its time and result for `report`. A failure stops nothing.
timed() {
    local name=$1 start=$SECONDS result=passed
    shift
    echo "== $name"
    if ! "$@"; then
        result=FAILED
        failed+=("$name")
    fi
    times+=("$(printf '%-12s %5d s  %s' "$name" $((SECONDS - start)) "$result")")
    echo "== ${times[-1]}"
}

# Prints the times, and fails if anything has.
report() {
    echo
    printf '%s\n' "${times[@]}"
    printf '%-12s %5d s\n' total "$SECONDS"
    [ ${#failed[@]} = 0 ]
}

# Starts one command at the lowest priority, where it uses the cores that the tests leave idle.
start_in_background() {
    mkdir -p build
    set -m # it gets a process group, so that it can be ended with all that it has started
    nice -n 19 "$@" >build/background.log 2>&1 </dev/null &
    background=$!
    set +m
    trap 'kill -- -$background 2>/dev/null || true' EXIT
}

# Waits for that command, prints its output, and has its status.
finish_background() {
    local status=0
    wait "$background" || status=$?
    trap - EXIT
    cat build/background.log
    return $status
}
