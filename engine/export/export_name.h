#pragma once
#include <string>

namespace hone {

/// Throws Error unless `name` can prefix C functions.
void checkCIdentifier(const std::string& name);

/// Also throws Error if the functions, header or library of an export would hide the system's.
void checkExportName(const std::string& name);

} // namespace hone
