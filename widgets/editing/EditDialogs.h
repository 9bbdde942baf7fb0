#pragma once

#include "widgets/document/Document.h"

// The small forms behind edits. Each opens, and returns at once.

class QWidget;

namespace netsmith {

/// The selected node or tensor.
void askToRename(Document& document, QWidget* parent);
void askToRewire(Document& document, const Use& use, QWidget* parent);
void askBatchSize(Document& document, QWidget* parent);
/// An empty key adds an entry.
void askMetadata(Document& document, const std::string& key, QWidget* parent);
/// `other` is the model in the file `path`.
void askToChain(Document& document, const std::filesystem::path& path, const Model& other, QWidget* parent);

} // namespace netsmith
