#pragma once

// What a block of the manual may use without an `#include` of its own.

#include "blocks.hpp"

#include <fusel/fusel.hpp>

#include <algorithm>
#include <array>
#include <cassert>
#include <cmath>
#include <complex>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <limits>
#include <numbers>
#include <numeric>
#include <span>
#include <sstream>
#include <string>
#include <tuple>
#include <vector>
