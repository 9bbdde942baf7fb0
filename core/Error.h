#pragma once

#include "core/Message.h"
#include "core/graph/Ids.h"

#include <stdexcept>

namespace netsmith {

/// A failure to tell the user about. With a node, a click on the message can select it.
class Error : public std::runtime_error {
public:
    explicit Error(Message message, NodeId node = {})
        : std::runtime_error(message.text()), m_message(std::move(message)), m_node(node) {}

    const Message& message() const { return m_message; }
    NodeId node() const { return m_node; }

private:
    Message m_message;
    NodeId m_node;
};

/// Unwinds work that the user cancelled. It is no `Error`, so code that recovers from errors lets it pass.
class Cancelled : public std::exception {
public:
    const char* what() const noexcept override { return "Cancelled"; }
};

} // namespace netsmith
