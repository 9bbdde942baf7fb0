#include "core/Message.h"

#include "core/Text.h"

namespace netsmith {

Message::Message(const char* id, std::vector<Message> arguments) : m_id(id), m_arguments(std::move(arguments)) {}

Message Message::literal(std::string text) {
    Message message;
    message.m_literal = std::move(text);
    return message;
}

std::string Message::text(const Translator& translate) const {
    if (m_id == nullptr) return m_literal;
    const std::string pattern = translate ? translate(m_id) : m_id;
    std::string result;
    for (std::size_t i = 0; i < pattern.size(); ++i) {
        const auto argument = static_cast<std::size_t>(pattern[i + 1] - '1');
        if (pattern[i] == '%' && argument < m_arguments.size()) {
            result += m_arguments[argument].text(translate);
            ++i;
        } else {
            result += pattern[i];
        }
    }
    return result;
}

MessageArgument::MessageArgument(Message nested) : message(std::move(nested)) {}
MessageArgument::MessageArgument(const char* text) : message(Message::literal(text)) {}
MessageArgument::MessageArgument(std::string_view text) : message(Message::literal(std::string(text))) {}
MessageArgument::MessageArgument(const std::string& text) : message(Message::literal(text)) {}
MessageArgument::MessageArgument(const std::filesystem::path& path) : message(Message::literal(path.string())) {}
MessageArgument::MessageArgument(double number) : message(Message::literal(toText(number))) {}

Message makeMessage(const char* id, std::initializer_list<MessageArgument> arguments) {
    std::vector<Message> messages;
    messages.reserve(arguments.size());
    for (const MessageArgument& argument : arguments)
        messages.push_back(argument.message);
    return {id, std::move(messages)};
}

} // namespace netsmith
