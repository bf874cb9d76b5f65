#pragma once
/// Options that several commands share, and what they stand for.
#include "db/database.h"
#include "engine/cli/command.h"
#include "engine/frontend/workload.h"
#include "engine/target/target.h"

namespace hone::cli {

/// Those of every command.
[[nodiscard]] std::vector<Option> commonOptions();
/// WORKLOAD, its overrides and `--cold`, followed by `others`.
[[nodiscard]] std::vector<Option> withWorkloadOptions(const std::vector<Option>& others,
                                                      Arity arity = Arity::Required);
[[nodiscard]] Option toleranceOption();

[[nodiscard]] std::filesystem::path databasePath(const Arguments& arguments);
/// Creates nothing if it is missing.
[[nodiscard]] std::unique_ptr<Database> readDatabase(const Arguments& arguments);
[[nodiscard]] Target chosenTarget(const Arguments& arguments);
[[nodiscard]] Workload chosenWorkload(const Arguments& arguments);

/// `hone COMMAND` for the same workload, target and database, quoted for a shell.
[[nodiscard]] std::string commandForSameTask(const std::string& command,
                                             const Arguments& arguments);

} // namespace hone::cli
