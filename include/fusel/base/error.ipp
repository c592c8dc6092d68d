#pragma once

#include <fusel/base/error.hpp>

#include <memory>
#include <string>
#include <utility>

namespace fusel {

FUSEL_DETAIL_API build_error::build_error(const std::string& cause, std::string log, std::string source)
    : error(detail::concat({detail::with_current_line(cause), "\n", log})),
      log_(std::make_shared<std::string>(std::move(log))), source_(std::make_shared<std::string>(std::move(source))) {}

} // namespace fusel
