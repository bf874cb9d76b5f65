#pragma once
/// A stored trace is a JSON array of answers' ids. An answer is one decision of one whole knob.
#include "db/records.h"
#include "db/sqlite.h"

#include <unordered_map>

namespace hone {

enum class KnobJson : std::uint8_t { Skip, Load };

/// Packs traces within one transaction, and stores the knobs and answers that are new.
class TracePacker {
public:
    explicit TracePacker(const sqlite::Connection& connection) : m_connection(connection) {}

    [[nodiscard]] std::string pack(const std::vector<DecisionRecord>& trace);

private:
    const sqlite::Connection& m_connection;
    std::unordered_map<std::string, std::string> m_answers; ///< The ids met so far, as text.
};

/// Replaces `answers`, whose memory serves row after row.
void unpackTrace(const sqlite::Connection& connection, std::string_view packed,
                 std::vector<RecordId>& answers);

[[nodiscard]] DecisionRecord readAnswer(const sqlite::Connection& connection, RecordId answer,
                                        KnobJson knobJson);

} // namespace hone
