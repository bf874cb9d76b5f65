#pragma once
#include "engine/space/footprints.h"
#include "engine/space/plan.h"
#include "engine/space/walk.h"

#include <set>

namespace hone::space {

/// Fills in the Plan of one stage, a knob at a time.
class Planner {
public:
    /// Unless `tuned`, the analytic model decides everything and adds no knobs.
    Planner(Walk& walk, int number, bool tuned);
    void run();

private:
    struct Candidate {
        Decision decision;
        Plan plan;
        double cost = 0;
        Step constraint{"always"};
    };

    /// Picks one of the `most` best candidates. A single candidate adds no knob, unless
    /// `alwaysAsk`.
    void choose(const KnobName& knob, std::vector<Candidate> candidates, std::size_t most,
                bool alwaysAsk = false);
    [[nodiscard]] std::string nameOf(const std::vector<int>& axes) const;
    [[nodiscard]] double volumeOf(const std::vector<int>& axes) const;

    // tile_rules.cpp: the innermost loops.
    void chooseTile();
    void chooseUnrolling();

    // block_rules.cpp: caches and threads.
    void chooseOrder();
    void chooseThreads();
    void chooseReductionBlock();
    void chooseBlock(Side Plan::* member);
    [[nodiscard]] double tilesAlong(const std::vector<int>& axes) const;
    [[nodiscard]] double upstreamBytes(int stage, std::set<int>& seen) const;
    [[nodiscard]] double upstreamBytes() const;
    [[nodiscard]] double upstreamConstantBytes() const;
    [[nodiscard]] std::map<Int, Side> cutsOf(const Side& whole, Int grain) const;
    [[nodiscard]] double unevenness(const Side& cut) const;
    [[nodiscard]] double idealBlock(const Side& side, bool streams) const;

    Walk& m_walk;
    const Target& m_target;
    int m_number;
    Stage m_stage;
    bool m_tuned;
    mutable Footprints m_footprints;
    std::vector<Int> m_extents;
    Accesses m_accesses;
    TileModel m_tiles;
    bool m_contraction;
    Plan m_plan;
};

} // namespace hone::space
