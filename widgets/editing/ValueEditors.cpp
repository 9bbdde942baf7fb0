#include "widgets/editing/ValueEditors.h"

#include "core/Text.h"
#include "widgets/common/Text.h"
#include "widgets/common/TextField.h"
#include "widgets/inspector/WeightSummary.h"

#include <QCheckBox>
#include <QCoreApplication>
#include <QWheelEvent>

#include <cmath>

namespace netsmith {
namespace {

struct ValueEditors {
    Q_DECLARE_TR_FUNCTIONS(ValueEditors)
};

constexpr std::int64_t maxEditableElements = 16;
constexpr std::size_t maxEditableItems = 256;

// Schemas give each attribute's type, but say only in prose which integers are flags or element types, and which
// words a text may be.
constexpr std::string_view flagNames =
    " allowzero antialias ceil_mode center_point_box count_include_pad exclude_outside exclusive fmod input_forget "
    "is_causal keepdims largest linear_before_reset noop_with_empty_axes reverse saturate select_last_index sorted "
    "training_mode transA transB upper align_corners ";
constexpr std::string_view typeNames = " to dtype output_dtype stash_type ";

struct Words {
    /// Empty for any operator.
    std::string_view op;
    std::string_view attribute;
    std::string_view choices;
};

constexpr std::array<Words, 14> wordChoices{{
    {"", "auto_pad", "NOTSET SAME_UPPER SAME_LOWER VALID"},
    {"Resize", "mode", "nearest linear cubic"},
    {"Resize", "coordinate_transformation_mode",
     "half_pixel half_pixel_symmetric pytorch_half_pixel align_corners asymmetric tf_crop_and_resize"},
    {"Resize", "nearest_mode", "round_prefer_floor round_prefer_ceil floor ceil"},
    {"Resize", "keep_aspect_ratio_policy", "stretch not_larger not_smaller"},
    {"Pad", "mode", "constant reflect edge wrap"},
    {"DepthToSpace", "mode", "DCR CRD"},
    {"Gelu", "approximate", "none tanh"},
    {"BitShift", "direction", "LEFT RIGHT"},
    {"LSTM", "direction", "forward reverse bidirectional"},
    {"GRU", "direction", "forward reverse bidirectional"},
    {"RNN", "direction", "forward reverse bidirectional"},
    {"RoiAlign", "mode", "avg max"},
    {"GridSample", "padding_mode", "zeros border reflection"},
}};

std::vector<std::string> itemsOf(QString text, bool splitAtSpaces) {
    text = text.trimmed();
    if (text.startsWith('[') && text.endsWith(']')) text = text.mid(1, text.size() - 2);
    if (splitAtSpaces) text = text.simplified().replace(' ', ',');
    std::vector<std::string> items;
    for (const QString& item : text.split(',', Qt::SkipEmptyParts))
        items.push_back(item.trimmed().toStdString());
    return items;
}

std::int64_t readInteger(const std::string& text) {
    if (const auto number = parseInteger(trimmed(text))) return *number;
    throw Error(msg("Expected a whole number, but found '%1'.", text));
}

float readFloat(const std::string& text) {
    const std::optional<double> number = parseReal(trimmed(text));
    if (!number) throw Error(msg("Expected a number, but found '%1'.", text));
    const auto rounded = static_cast<float>(*number);
    if (std::isfinite(*number) && !std::isfinite(rounded)) throw Error(msg("%1 is too large for float32.", text));
    return rounded;
}

template <class Items, class Convert>
auto mapped(const Items& items, Convert convert) {
    std::vector<decltype(convert(items.front()))> results;
    results.reserve(items.size());
    for (const auto& item : items)
        results.push_back(convert(item));
    return results;
}

template <class Item, class Write>
std::optional<QString> listText(const std::vector<Item>& items, Write write) {
    if (items.size() > maxEditableItems) return std::nullopt;
    return toQString(join(mapped(items, write)));
}

/// Nothing if the value would not survive as a line of text.
std::optional<QString> lineOf(const AttributeValue& value) {
    if (const auto* number = std::get_if<std::int64_t>(&value)) return QString::number(*number);
    if (const auto* number = std::get_if<float>(&value)) return toQString(toExactText(*number));
    if (const auto* text = std::get_if<std::string>(&value)) return toQString(*text);
    if (const auto* weight = std::get_if<Weight>(&value)) return editableText(*weight);
    if (const auto* list = std::get_if<std::vector<std::int64_t>>(&value))
        return listText(*list, [](std::int64_t item) { return std::to_string(item); });
    if (const auto* list = std::get_if<std::vector<float>>(&value))
        return listText(*list, [](float item) { return toExactText(item); });
    if (const auto* list = std::get_if<std::vector<std::string>>(&value)) {
        const std::optional<QString> line = listText(*list, [](const std::string& item) { return item; });
        if (line && itemsOf(*line, false) == *list) return line;
    }
    return std::nullopt;
}

AttributeLiteral readLike(const AttributeValue& like, const QString& text) {
    if (std::holds_alternative<std::int64_t>(like)) return {readInteger(text.toStdString())};
    if (std::holds_alternative<float>(like)) return {readFloat(text.toStdString())};
    if (std::holds_alternative<std::string>(like)) return {text.toStdString()};
    if (std::holds_alternative<std::vector<std::int64_t>>(like)) return {mapped(itemsOf(text, true), readInteger)};
    if (std::holds_alternative<std::vector<float>>(like)) return {mapped(itemsOf(text, true), readFloat)};
    if (const auto* weight = std::get_if<Weight>(&like))
        return {weight->type() == DataType::Undefined ? parseTensor(text, DataType::Float32, Extents{1})
                                                      : parseTensor(text, weight->type(), weight->shape())};
    return {itemsOf(text, false)};
}

QWidget* createFlagEditor(bool checked, const AttributeCommit& commit) {
    auto* box = new QCheckBox;
    box->setChecked(checked);
    QObject::connect(box, &QCheckBox::clicked, box, [commit](bool on) { commit(AttributeLiteral{std::int64_t{on}}); });
    return box;
}

/// The first item stands for no attribute; the others have its value as their data.
QWidget* finishChoice(Choice* choice, const QString& unsetText, const QVariant& current,
                      const AttributeCommit& commit) {
    choice->insertItem(0, unsetText);
    if (current.isValid() && choice->findData(current) < 0) choice->addItem(current.toString(), current);
    choice->setCurrentIndex(current.isValid() ? choice->findData(current) : 0);
    QObject::connect(choice, &QComboBox::currentIndexChanged, choice, [choice, commit] {
        const QVariant data = choice->currentData();
        if (!data.isValid()) return commit(std::nullopt);
        commit(data.typeId() == QMetaType::QString ? AttributeLiteral{data.toString().toStdString()}
                                                   : AttributeLiteral{std::int64_t{data.toLongLong()}});
    });
    return choice;
}

QString unsetTextOf(const OperatorInfo::AttributeInfo* schema) {
    if (schema != nullptr && schema->required) return ValueEditors::tr("required");
    if (schema == nullptr || !schema->hasDefault) return ValueEditors::tr("not set");
    return ValueEditors::tr("%1 (default)").arg(lineOf(schema->value).value_or(QString()));
}

QWidget* createChoiceEditor(std::string_view op, const OperatorInfo::AttributeInfo& schema, const AttributeValue& value,
                            bool isSet, const AttributeCommit& commit) {
    const std::string word = ' ' + schema.name + ' ';
    if (const auto* number = std::get_if<std::int64_t>(&value)) {
        if (flagNames.contains(word)) return createFlagEditor(*number != 0, commit);
        if (typeNames.contains(word))
            return finishChoice(createTypeChoice(DataType::Float32), unsetTextOf(&schema),
                                isSet ? QVariant(qlonglong{*number}) : QVariant(), commit);
    }
    const auto* text = std::get_if<std::string>(&value);
    const auto words = std::ranges::find_if(wordChoices, [&](const Words& entry) {
        return entry.attribute == schema.name && (entry.op.empty() || entry.op == op);
    });
    if (text == nullptr || words == wordChoices.end()) return nullptr;
    auto* choice = new Choice;
    for (const std::string& item : split(words->choices, ' '))
        choice->addItem(toQString(item), toQString(item));
    return finishChoice(choice, unsetTextOf(&schema), isSet ? QVariant(toQString(*text)) : QVariant(), commit);
}

} // namespace

Choice::Choice() {
    setFocusPolicy(Qt::StrongFocus);
    setSizeAdjustPolicy(AdjustToMinimumContentsLengthWithIcon);
    setMinimumContentsLength(8);
}

void Choice::wheelEvent(QWheelEvent* event) {
    event->ignore();
}

Choice* createTypeChoice(DataType current) {
    using enum DataType;
    auto* choice = new Choice;
    const auto add = [&](DataType type) { choice->addItem(toQString(toText(type)), static_cast<qlonglong>(type)); };
    for (const DataType type :
         {Float32, Float16, BFloat16, Float64, Int8, UInt8, Int16, UInt16, Int32, UInt32, Int64, UInt64, Bool})
        add(type);
    if (choice->findData(static_cast<qlonglong>(current)) < 0) add(current);
    choice->setCurrentIndex(choice->findData(static_cast<qlonglong>(current)));
    return choice;
}

std::optional<QString> editableText(const Weight& weight) {
    if (weight.type() == DataType::Undefined) return QString();
    if (!canSummarize(weight) || bitsOf(weight.type()) < 8 || weight.size() > maxEditableElements) return std::nullopt;
    try {
        return toQString(join(elementTexts(weight, 0, weight.size())));
    } catch (const Error&) {
        // Its file is missing, which the list of problems says.
        return std::nullopt;
    }
}

TensorLiteral parseTensor(const QString& text, DataType type, const std::optional<Extents>& usual) {
    TensorLiteral literal{.type = std::string(toText(type)), .values = itemsOf(text, true)};
    const auto count = static_cast<std::int64_t>(literal.values.size());
    const bool bracketed = text.contains('[');
    if (count == 0 && !bracketed) throw Error(msg("Expected numbers, such as 0.5 or [1, -1], but found none."));
    if (usual && elementCount(*usual) == count && !(bracketed && usual->empty()))
        literal.shape = *usual;
    else if (count != 1 || bracketed || (usual && !usual->empty()))
        literal.shape = {count};
    literal.load();
    return literal;
}

QWidget* createAttributeEditor(std::string_view op, const OperatorInfo::AttributeInfo* schema, const Attribute* current,
                               const AttributeCommit& commit) {
    if (current != nullptr && !current->reference.empty()) return nullptr;
    const AttributeValue& value = current != nullptr ? current->value : schema->value;
    const std::optional<QString> line = lineOf(value);
    if (!line) return nullptr;
    // An attribute of the wrong type is mended by editing it.
    const bool wrongType = schema != nullptr && schema->value.index() != value.index();
    QWidget* editor =
        schema != nullptr && !wrongType ? createChoiceEditor(op, *schema, value, current != nullptr, commit) : nullptr;
    if (editor == nullptr) {
        auto* field = new TextField(current != nullptr ? *line : QString(),
                                    [like = wrongType ? schema->value : value, commit](const QString& text) {
                                        commit(text.isEmpty() ? std::nullopt : std::optional(readLike(like, text)));
                                    });
        field->setPlaceholderText(unsetTextOf(schema));
        editor = field;
    }
    if (schema != nullptr) editor->setToolTip(plainToolTip(toQString(schema->doc).simplified()));
    return editor;
}

} // namespace netsmith
