#pragma once

class QWidget;

// Each opens a dialog that takes one conversion step, and returns at once.

namespace netsmith {

class Document;

/// Brings up the dialog that is open already, if there is one.
void askSimplification(Document& document, QWidget* parent);
void askOpset(Document& document, QWidget* parent);
void askPrecision(Document& document, QWidget* parent);
void askLayout(Document& document, QWidget* parent);

} // namespace netsmith
