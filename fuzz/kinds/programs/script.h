#pragma once

#include <functional>

#include "fuzz/targets/script_target.h"
#include "layoutcheck/model/program_case.h"

// Programs as Python. Nothing that is printed here needs layoutcheck.

namespace layoutcheck {

/// `x0` for an argument, `w1` for a weight or a buffer, and `v2` for a node's value.
std::string value_name(const ProgramCase& program, std::int64_t value);

/// One line for each node.
std::vector<std::string> node_lines(const ProgramCase& program);

/// Why a backend cannot be given a program, if it cannot.
std::optional<std::string_view> find_unsupported(const ProgramCase& program, Backend backend);

/// With fake tensors, the program has one node, all of whose results are compared.
Script script_of(const ProgramCase& program, Backend backend);

/// What each tensor of a comparison is, such as "the gradient of x0".
std::vector<std::string> result_names(const ProgramCase& program, Backend backend,
                                      std::size_t call);

/// A small program that has Python load all that the backend uses.
Script warm_up_script(Backend backend);

/// The script as a file, in which `check(actual, expected)` is the statement that compares.
std::string python_file(const Script& script, std::string_view summary,
                        const std::function<std::string(const Script::Comparison&)>& check);

}  // namespace layoutcheck
