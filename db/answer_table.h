#pragma once
/// A stored trace is a JSON array of answers' ids. An answer is one decision of one whole knob.
#include "db/records.h"
#include "db/sqlite.h"

namespace hone {

enum class KnobJson : std::uint8_t { Skip, Load };

/// Stores the knobs and answers that are new. Expects a transaction.
[[nodiscard]] std::string packTrace(const sqlite::Connection& connection,
                                    const std::vector<DecisionRecord>& trace);
/// Replaces `answers`, whose memory serves row after row.
void unpackTrace(const sqlite::Connection& connection, std::string_view packed,
                 std::vector<RecordId>& answers);

[[nodiscard]] DecisionRecord readAnswer(const sqlite::Connection& connection, RecordId answer,
                                        KnobJson knobJson);

} // namespace hone
