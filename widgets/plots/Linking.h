#pragma once

#include "widgets/document/Document.h"

class QComboBox;

// What the Latency and Compare tabs share.

namespace netsmith {

class Plot;

/// The nodes that the user knows: one that only serves another, as a QuantizeLinear does, gives way to that one.
std::vector<NodeId> knownNodes(const Model& model, std::span<const NodeId> nodes);

/// Makes the plot show and change the document's selection, and report a failed export.
void linkPlot(Plot& plot, Document& document);

/// Such as "cpu (device)".
QString describeOutputs(const Target& target);
/// Such as "measured on cpu (device)".
QString describeTimes(const Target& target);
/// Three significant digits, and never an exponent for a time or a share.
QString figureText(double value);

QComboBox* choiceBox(const char* name, const QString& toolTip, const QStringList& items = {});

} // namespace netsmith
