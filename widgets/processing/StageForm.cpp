#include "widgets/processing/StageForm.h"

#include "core/Text.h"
#include "core/io/Archive.h"
#include "widgets/common/Text.h"
#include "widgets/common/TextField.h"

#include <QCheckBox>
#include <QComboBox>
#include <QCoreApplication>
#include <QFormLayout>
#include <QPlainTextEdit>
#include <QSpinBox>

namespace netsmith {
namespace {

struct StageText {
    std::string_view kind;
    const char* title;
    const char* help;
};

constexpr auto stageTexts = std::to_array<StageText>({
    {"image", QT_TRANSLATE_NOOP("Stage", "Image"),
     QT_TRANSLATE_NOOP("Stage", "What the end-to-end model takes. Whatever its format, the stages see RGB or grey.")},
    {"resize", QT_TRANSLATE_NOOP("Stage", "Resize"),
     QT_TRANSLATE_NOOP("Stage", "Stretch and fit take a width and a height, the other modes a size. With antialiasing "
                                "it matches Pillow, without it OpenCV.")},
    {"crop", QT_TRANSLATE_NOOP("Stage", "Crop"), QT_TRANSLATE_NOOP("Stage", "Keeps the centre.")},
    {"letterbox", QT_TRANSLATE_NOOP("Stage", "Letterbox"),
     QT_TRANSLATE_NOOP("Stage", "Fits the whole image in, and fills the rest.")},
    {"pad", QT_TRANSLATE_NOOP("Stage", "Pad"), QT_TRANSLATE_NOOP("Stage", "Pads both sides to a multiple.")},
    {"color", QT_TRANSLATE_NOOP("Stage", "Colour"),
     QT_TRANSLATE_NOOP("Stage", "Changes the colour space, or the order of the channels.")},
    {"normalize", QT_TRANSLATE_NOOP("Stage", "Normalize"),
     QT_TRANSLATE_NOOP("Stage", "(x / divide − mean) / std, with one value or one for each channel. Folding moves it "
                                "into the first convolution.")},
    {"tensor", QT_TRANSLATE_NOOP("Stage", "Layout and type"),
     QT_TRANSLATE_NOOP("Stage", "Needed only where the model's input does not tell them.")},
    {"onnx", QT_TRANSLATE_NOOP("Stage", "ONNX graph"),
     QT_TRANSLATE_NOOP("Stage", "Any graph, from a file or in ONNX's text format.")},
    {"network", QT_TRANSLATE_NOOP("Stage", "Network"),
     QT_TRANSLATE_NOOP("Stage",
                       "Stages on the host stay out of the exported model. Netsmith runs them from its metadata.")},
    {"softmax", QT_TRANSLATE_NOOP("Stage", "Softmax"),
     QT_TRANSLATE_NOOP("Stage", "Turns logits into probabilities. Skipped if the network ends in one.")},
    {"sigmoid", QT_TRANSLATE_NOOP("Stage", "Sigmoid"),
     QT_TRANSLATE_NOOP("Stage", "Turns each logit into a probability of its own.")},
    {"top_k", QT_TRANSLATE_NOOP("Stage", "Top k"), QT_TRANSLATE_NOOP("Stage", "Keeps the best classes.")},
    {"decode", QT_TRANSLATE_NOOP("Stage", "Decode boxes"),
     QT_TRANSLATE_NOOP(
         "Stage",
         "Formulas over the fields and over cell, stride, prior and input. A box is a center and a size, or corners.")},
    {"nms", QT_TRANSLATE_NOOP("Stage", "Suppress overlaps"),
     QT_TRANSLATE_NOOP("Stage", "Keeps the boxes above a score that no better box overlaps too far.")},
    {"map_back", QT_TRANSLATE_NOOP("Stage", "Map back"),
     QT_TRANSLATE_NOOP("Stage", "Brings boxes and keypoints into the image's pixels.")},
    {"mask", QT_TRANSLATE_NOOP("Stage", "Mask"),
     QT_TRANSLATE_NOOP("Stage", "Gives the class of each pixel of the image.")},
    {"ctc", QT_TRANSLATE_NOOP("Stage", "CTC text"),
     QT_TRANSLATE_NOOP("Stage", "Reads a line of text. The labels are the alphabet.")},
    {"picture", QT_TRANSLATE_NOOP("Stage", "Picture"),
     QT_TRANSLATE_NOOP("Stage", "Turns an output into an image: x × multiply + add.")},
    {"role", QT_TRANSLATE_NOOP("Stage", "Role"),
     QT_TRANSLATE_NOOP("Stage", "Says what a result means, so that it can be drawn and judged.")},
});

const StageText& textOf(std::string_view kind) {
    return *std::ranges::find(stageTexts, kind, &StageText::kind);
}

/// Lists and maps without their outer brackets, as people type them.
std::string inOneLine(const Tree& tree, bool bracketed = false) {
    if (tree.kind == Tree::Kind::Scalar) {
        const bool plain = tree.scalar.find_first_of(",:[]{}#&*!|>'\"%@") == std::string::npos;
        return plain ? tree.scalar : "'" + join(split(tree.scalar, '\''), "''") + "'";
    }
    const bool isMap = tree.kind != Tree::Kind::List;
    std::vector<std::string> parts;
    parts.reserve(tree.children.size());
    for (const Tree& child : tree.children)
        parts.push_back((isMap ? child.key + ": " : "") + inOneLine(child, true));
    if (!bracketed) return join(parts);
    return isMap ? "{" + join(parts) + "}" : "[" + join(parts) + "]";
}

/// Stands in for an `Archive`, and adds an editor for each field that it is shown.
class Form final : public QWidget {
    Q_DECLARE_TR_FUNCTIONS(Form)

public:
    explicit Form(std::function<void()> changed) : m_changed(std::move(changed)), m_layout(new QFormLayout(this)) {
        m_layout->setContentsMargins({});
    }

    template <class T>
    void field(std::string_view key, T& value, const std::type_identity_t<T>& /*usual*/ = {}) {
        QWidget* editor = editorFor(key, value);
        editor->setObjectName(toQString(key));
        m_layout->addRow(toQString(key), editor);
    }
    template <class T>
    void required(std::string_view key, T& value) {
        field(key, value);
    }

private:
    QWidget* textField(const std::string& text, const std::function<void(const std::string&)>& take) {
        auto* editor = new TextField(toQString(text), [this, take](const QString& typed) {
            take(typed.trimmed().toStdString());
            m_changed();
        });
        editor->setCursorPosition(0);
        return editor;
    }

    QWidget* chooser(std::span<const std::string_view> names, int index, const std::function<void(int)>& take) {
        auto* box = new QComboBox;
        for (const std::string_view name : names)
            box->addItem(toQString(name));
        box->setCurrentIndex(index);
        connect(box, &QComboBox::currentIndexChanged, this, [this, take](int chosen) {
            take(chosen);
            m_changed();
        });
        return box;
    }

    QWidget* editorFor(std::string_view /*key*/, bool& value) {
        auto* box = new QCheckBox;
        box->setChecked(value);
        connect(box, &QCheckBox::toggled, this, [this, &value](bool on) {
            value = on;
            m_changed();
        });
        return box;
    }

    QWidget* editorFor(std::string_view key, int& value) {
        constexpr int most = 100'000;
        auto* box = new QSpinBox;
        box->setRange(key == "blank" ? -most : 0, most);
        if (key == "width" || key == "height" || key == "size") box->setSpecialValueText(tr("automatic"));
        box->setValue(value);
        box->setKeyboardTracking(false);
        connect(box, &QSpinBox::valueChanged, this, [this, &value](int number) {
            value = number;
            m_changed();
        });
        return box;
    }

    QWidget* editorFor(std::string_view /*key*/, double& value) {
        return textField(toExactText(value),
                         [&value](const std::string& text) { Archive::read(parseYaml(text), value); });
    }

    QWidget* editorFor(std::string_view key, std::string& value) {
        if (key != "text") return textField(value, [&value](const std::string& text) { value = text; });
        auto* editor = new QPlainTextEdit(toQString(value));
        connect(editor, &QPlainTextEdit::textChanged, this, [this, editor, &value] {
            value = editor->toPlainText().toStdString();
            m_changed();
        });
        return editor;
    }

    QWidget* editorFor(std::string_view /*key*/, std::filesystem::path& value) {
        return textField(value.string(), [&value](const std::string& text) {
            value = text.empty() ? "" : std::filesystem::absolute(text);
        });
    }

    template <class T>
    QWidget* editorFor(std::string_view /*key*/, T& value) {
        if constexpr (std::is_enum_v<T>) {
            return chooser(namesOf(value), static_cast<int>(value),
                           [&value](int index) { value = static_cast<T>(index); });
        } else {
            return textField(inOneLine(Archive::write(value)), [&value](const std::string& text) {
                constexpr bool isMap = requires { typename T::mapped_type; };
                T parsed;
                Archive::read(parseYaml(isMap ? "{" + text + "}" : "[" + text + "]"), parsed);
                value = std::move(parsed);
            });
        }
    }

    std::function<void()> m_changed;
    QFormLayout* m_layout;
};

QWidget* formOf(auto& settings, std::function<void()> changed) {
    auto* form = new Form(std::move(changed));
    settings.fields(*form);
    return form;
}

} // namespace

QWidget* settingsForm(ImageSource& settings, std::function<void()> changed) {
    return formOf(settings, std::move(changed));
}

QWidget* settingsForm(stage::Before& settings, std::function<void()> changed) {
    return std::visit([&](auto& chosen) { return formOf(chosen, std::move(changed)); }, settings);
}

QWidget* settingsForm(stage::After& settings, std::function<void()> changed) {
    return std::visit([&](auto& chosen) { return formOf(chosen, std::move(changed)); }, settings);
}

QString stageTitle(std::string_view kind) {
    return QCoreApplication::translate("Stage", textOf(kind).title);
}

QString stageHelp(std::string_view kind) {
    return QCoreApplication::translate("Stage", textOf(kind).help);
}

} // namespace netsmith
