#pragma once

#include <concepts>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace netsmith {

/// Text for people, kept as an id and arguments so that it can be translated.
/// The id is the English text, with %1 to %9 standing for the arguments.
class Message {
public:
    using Translator = std::function<std::string(const char* id)>;

    Message() = default;
    Message(const char* id, std::vector<Message> arguments);

    /// Text that is shown as it is, such as a name or a library's own words.
    static Message literal(std::string text);

    bool empty() const { return m_id == nullptr && m_literal.empty(); }
    std::string text(const Translator& translate = {}) const;

    bool operator==(const Message& other) const { return text() == other.text(); }

private:
    const char* m_id = nullptr;
    std::vector<Message> m_arguments;
    std::string m_literal;
};

/// What a message accepts as an argument.
struct MessageArgument {
    MessageArgument(Message nested);
    MessageArgument(const char* text);
    MessageArgument(std::string_view text);
    MessageArgument(const std::string& text);
    MessageArgument(const std::filesystem::path& path);
    MessageArgument(double number);
    template <std::integral T>
    MessageArgument(T number) : MessageArgument(std::to_string(number)) {}

    Message message;
};

Message makeMessage(const char* id, std::initializer_list<MessageArgument> arguments);

/// `id` must be a string literal.
template <class... Arguments>
Message msg(const char* id, const Arguments&... arguments) {
    return makeMessage(id, {MessageArgument(arguments)...});
}

} // namespace netsmith
