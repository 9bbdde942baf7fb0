#pragma once

#include "core/quantize/Quantizer.h"

// The two forms that a quantized model takes. Every node that they add has the node that it serves as its origin.

namespace netsmith::quant {

/// Puts QuantizeLinear and DequantizeLinear around the integer nodes. A tensor that its producer quantizes keeps its
/// name and its id on the far side of the pair, so asking an engine for it leaves the integer kernel whole.
void writeQdq(Editor& editor, Quantizer& quantizer, const Plan& plan, const RangeRule& rule, const Progress& progress);

/// Turns each integer layer into a MatMulInteger behind a DynamicQuantizeLinear.
void writeDynamic(Editor& editor, Quantizer& quantizer, const Plan& plan, const Progress& progress);

} // namespace netsmith::quant
