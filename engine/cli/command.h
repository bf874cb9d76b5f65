#pragma once
/// A subcommand describes its options as plain data and returns a report. Only parse.cpp knows
/// the parsing library, and only main.cpp prints reports.
#include "engine/library/reports/report.h"
#include "engine/support/arithmetic.h"
#include "engine/support/error.h"

#include <limits>
#include <map>
#include <optional>
#include <vector>

namespace hone::cli {

/// A fault in the command line itself, which has its own exit status.
class UsageError : public Error {
public:
    using Error::Error;
};

/// Calls `read`, and turns any Error from it into a UsageError.
template <typename Read>
auto asUsage(const Read& read) {
    try {
        return read();
    } catch (const Error& error) {
        throw UsageError(error.cause(), error.hint());
    }
}

/// A ValueOptional option that is given without a value has an empty one.
enum class Arity : std::uint8_t { Optional, Required, Repeated, ValueOptional };

struct Option {
    std::string name;  ///< "--time", or "WORKLOAD" for a positional argument.
    std::string value; ///< "SECONDS". Empty for a flag and for a positional argument.
    std::string help;
    Arity arity = Arity::Optional;
    std::vector<std::string> choices; ///< If not empty, no other value is accepted.
};

/// What the user gave, by option name. Values of the wrong kind throw UsageError.
class Arguments {
public:
    using Names = std::initializer_list<const char*>;

    void set(const std::string& name, std::vector<std::string> values);
    /// The same arguments without any but those of `names`.
    [[nodiscard]] Arguments only(Names names) const;
    /// The first of `names` that was given, or null.
    [[nodiscard]] const char* anyOf(Names names) const;

    [[nodiscard]] bool has(const std::string& name) const { return m_values.contains(name); }
    [[nodiscard]] std::vector<std::string> texts(const std::string& name) const;
    [[nodiscard]] std::optional<std::string> text(const std::string& name) const;
    [[nodiscard]] std::optional<Int> integer(const std::string& name, Int least,
                                             Int most = std::numeric_limits<Int>::max()) const;
    /// A finite number that is not negative. `kind` describes the expected value in an error.
    [[nodiscard]] std::optional<double>
    number(const std::string& name, const char* kind = "a number that is not negative") const;
    /// The value of `--time`.
    [[nodiscard]] std::optional<double> seconds() const;

private:
    std::map<std::string, std::vector<std::string>> m_values;
};

struct Command {
    std::string name;
    std::string summary;
    std::vector<Option> options; ///< Apart from the common ones.
    Report (*run)(const Arguments& arguments) = nullptr;
};

/// In the order in which the help lists them.
[[nodiscard]] const std::vector<Command>& allCommands();

// The commands that have a file of their own.
[[nodiscard]] Command tuneCommand();
[[nodiscard]] Command exportCommand();
[[nodiscard]] Command profileCommand();
[[nodiscard]] Command reportCommand();
[[nodiscard]] Command dropCommand();
[[nodiscard]] Command dumpCommand();
[[nodiscard]] Command targetsCommand();

} // namespace hone::cli
