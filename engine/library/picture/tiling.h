#pragma once
#include "engine/ir/code_place.h"
#include "engine/library/picture/patches.h"
#include "engine/target/target.h"

// How a schedule cuts the tensors of one stage: all that its picture shows, without geometry.
namespace hone::picture {

/// What one iteration of a loop touches.
struct Cut {
    CodePlace place;
    std::string name; ///< "Cache block".
    std::string loop; ///< "C.k:256".
    Patches patches;  ///< In every tensor, shown or not.
    double bytes = 0;
    std::string note; ///< "fits L2".
};

struct TiledTensor {
    int stage = 0;
    std::string name;
    double elementBytes = 0;
    Patch whole; ///< For a stage that is computed in a loop, its buffer.
    std::vector<std::string> axisNames;
    /// Its axes in the order of its original's, so that a packed panel is not drawn transposed.
    std::vector<int> axisOrder;
    bool isPanel = false;                ///< A copy that is made in a loop.
    bool isBehindPanel = false;          ///< The stage reads only a panel of it.
    std::vector<Storage::Level> storage; ///< Empty unless it is a copy or has an order of its own.
    std::string note;                    ///< "copied from B in each C.k:256, stored as k:1 j:1".
    CodePlace place;                     ///< The stage that computes it, if any does.
    /// By thread: the parts that it works on. Empty unless the threads divide this tensor.
    std::vector<std::vector<Patch>> shares;
};

struct Tiling {
    int stage = 0;
    std::string formula;              ///< "C[i, j] += A[i, k] * B[k, j]".
    std::string site;                 ///< "in each Y.i:64", "once, at creation", or empty.
    std::vector<TiledTensor> tensors; ///< The result first.
    int hiddenTensors = 0;            ///< Operands beyond the most that are shown.
    std::vector<Cut> blocks;          ///< The outermost first.
    Cut tile;                         ///< What registers hold, or one thread of a GPU.
    int vectorAxis = -1;              ///< Of the result, if the tile is made of vectors.
    Int lanes = 1;
    CodePlace parallelLoop;
    std::string threads; ///< How they divide the tasks; empty if they do not.
};

/// The stages that have a picture, those with the most work first. A panel is in its reader's.
[[nodiscard]] std::vector<int> picturedStages(const Patcher& patcher);

/// The stage whose picture shows `place`, which is `current` if that one does or none does.
[[nodiscard]] int stageShowing(const Patcher& patcher, CodePlace place, int current);

/// Expects a live, computed stage.
[[nodiscard]] Tiling tilingOf(Patcher& patcher, int stage, const Target& target);

/// One iteration of the loop at `place`. Nothing if the program has no such place.
[[nodiscard]] std::optional<Cut> iterationAt(Patcher& patcher, CodePlace place,
                                             const Target& target);

} // namespace hone::picture
