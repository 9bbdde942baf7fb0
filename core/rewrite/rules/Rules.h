#pragma once

#include "core/rewrite/Rule.h"

namespace netsmith::rules {

// The groups, each in the file of its name.
std::vector<Rule> structure();
std::vector<Rule> noOps();
std::vector<Rule> chains();
std::vector<Rule> compositions();
std::vector<Rule> fusions();
std::vector<Rule> onRequest();

Rule foldConstants();
Rule sinkTransposes();

/// A constant that makes Reshape turn `from` into `to` whatever their open sizes are. Nothing if there is none.
std::optional<Integers> reshapeTarget(const Type& from, const Type& to);

/// The constant's values along `axis` of a tensor of this rank, if it is the same along all the others.
std::optional<std::vector<double>> perChannel(const Weight& weight, int rank, int axis, std::int64_t channels);

/// `scale * x + shift` for each channel. An empty list changes nothing.
struct Affine {
    std::vector<double> scale;
    std::vector<double> shift;
};

/// Nothing unless it is in inference mode and its statistics are constants with one value for each channel.
std::optional<Affine> affineOfBatchNormalization(const Model& model, const Node& node);

/// Its bounds. Nothing unless they are constant.
std::optional<std::pair<double, double>> boundsOf(const Model& model, const Node& clip);

} // namespace netsmith::rules
