#pragma once

#include <fusel/expr/opencl_function.hpp>
#include <fusel/ir/function.hpp>

#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace fusel::detail {

FUSEL_DETAIL_COLD FUSEL_DETAIL_API const function*
define_function(std::string name, parameter_type result, std::initializer_list<parameter_type> parameters,
                const std::vector<std::string>& names, std::string body,
                std::initializer_list<const function*> dependencies) {
    if (!is_identifier(name)) fail<invalid_argument>({"'", name, "' is no name for a function"});
    if (names.size() != parameters.size())
        fail<invalid_argument>(
            {"function ", name, " has ", parameters.size(), " parameters and ", names.size(), " names for them"});
    function f{.name = std::move(name),
               .result = result.of,
               .parameters = {},
               .body = std::move(body),
               .dependencies = dependencies,
               .result_lanes = result.lanes,
               .is_users_text = true};
    const std::string* next_name = names.data();
    for (const parameter_type& parameter : parameters) {
        const std::string& its_name = *next_name++;
        if (!is_identifier(its_name))
            fail<invalid_argument>({"'", its_name, "' is no name for a parameter of ", f.name});
        f.parameters.push_back({parameter.of, parameter.is_pointer, its_name, parameter.lanes});
        if (!parameter.is_pointer)
            f.parameters.insert(f.parameters.end(), parameter.lanes - 1, {parameter.of, false, "", 0});
    }
    return intern(std::move(f));
}

FUSEL_DETAIL_COLD FUSEL_DETAIL_API std::vector<std::string> parameter_names(std::string_view list) {
    std::vector<std::string> names;
    while (!list.empty()) {
        std::string_view declaration = take_until(list, ',');
        declaration = declaration.substr(0, declaration.find_last_of(identifier_characters) + 1);
        const std::string_view name = declaration.substr(declaration.find_last_not_of(identifier_characters) + 1);
        if (!name.empty() && name != "void") names.emplace_back(name);
    }
    return names;
}

} // namespace fusel::detail
