#include "core/Text.h"
#include "core/analysis/Cost.h"
#include "core/project/edits/ModelEdits.h"
#include "widgets/common/Buttons.h"
#include "widgets/common/Text.h"
#include "widgets/editing/EditDialogs.h"
#include "widgets/inspector/Forms.h"

#include <QLabel>

namespace netsmith {
namespace {

struct Census {
    std::size_t nodes = 0;
    Cost cost;
};

class ModelForm final : public InspectorForm {
    Q_DECLARE_TR_FUNCTIONS(ModelForm)

public:
    explicit ModelForm(const FormContext& context)
        : InspectorForm(context), m_counter(context.document.jobs(), JobRunner::Errors::ByOwner) {
        addTitle(tr("Model"), formatText(), {menuButton()});
        addCensus();
        addSection(tr("Inputs"), actionButton("edit", "batchSize"));
        addPorts("input", model().inputs());
        addSection(tr("Outputs"));
        addPorts("output", model().outputs());
        addFunctions();
        addProperties();
        addMetadata();
    }

private:
    void apply(const SetMetadata& step) const { context().document.apply(step); }

    QString formatText() const {
        QStringList parts{tr("IR %1").arg(model().info().irVersion)};
        for (const auto& [domain, version] : model().info().opsets)
            parts << (domain.empty() ? tr("opset") : toQString(domain)) + ' ' + QString::number(version);
        return parts.join(", ");
    }

    void addCensus() {
        const QStringList titles{tr("Nodes"), tr("Parameters"), tr("Weights"), tr("MACs")};
        std::vector<QLabel*> labels;
        for (const QString& title : titles)
            addRow(title, title, labels.emplace_back(plainLabel("…")));
        connect(&m_counter, &JobRunner::failed, labels.back(), &QLabel::setText);
        m_counter.start(
            tr("Count the model"),
            [snapshot = snapshot()](Progress&) {
                return Census{snapshot.model->allNodes().size(), costOf(*snapshot.model, *snapshot.shapes)};
            },
            [labels](const Census& census) {
                const Cost& cost = census.cost;
                labels[0]->setText(QLocale().toString(qulonglong{census.nodes}));
                labels[1]->setText(toQString(toCountText(static_cast<double>(cost.parameters))));
                labels[2]->setText(toQString(toByteText(static_cast<double>(cost.weightBytes))));
                labels[3]->setText(cost.macs ? toQString(toCountText(static_cast<double>(*cost.macs))) : tr("unknown"));
            });
    }

    void addPorts(const QString& key, const std::vector<ValueId>& values) {
        addList(values.size(), [&](std::size_t i) {
            QWidget* link = linkTo(values[i]);
            link->setObjectName(key + QString::number(i));
            addWide(link);
        });
    }

    void addFunctions() {
        std::vector<GraphId> functions = model().graphs();
        std::erase_if(functions, [this](GraphId graph) { return !model()[graph].function; });
        if (!functions.empty()) addSection(tr("Functions"));
        addList(functions.size(), [&](std::size_t i) { addWide(linkTo(functions[i])); });
    }

    void addProperty(const QString& key, const QString& label, const std::string& text,
                     std::optional<std::string> SetMetadata::* property) {
        addField(key, label, toQString(text), [this, property](const QString& value) {
            SetMetadata step;
            step.*property = value.toStdString();
            apply(step);
        });
    }

    void addProperties() {
        const ModelInfo& info = model().info();
        addSection(tr("Properties"));
        addProperty("graphName", tr("Name"), model()[mainGraph].name, &SetMetadata::name);
        addProperty("description", tr("Description"), info.doc, &SetMetadata::doc);
        addProperty("domain", tr("Domain"), info.domain, &SetMetadata::domain);
        addField("version", tr("Version"), QString::number(info.version), [this](const QString& text) {
            const std::optional<std::int64_t> version = parseInteger(text.trimmed().toStdString());
            if (!version) throw Error(msg("Expected a whole number, but found '%1'.", text.toStdString()));
            apply(SetMetadata{.version = version});
        });
        addProperty("producer", tr("Producer"), info.producer, &SetMetadata::producer);
        addProperty("producerVersion", tr("Its version"), info.producerVersion, &SetMetadata::producerVersion);
    }

    void addMetadata() {
        const auto editor = [this](const std::string& key) {
            return [this, key] { askMetadata(context().document, key, parentWidget()); };
        };
        const Metadata& entries = model().info().metadata;
        addSection(tr("Metadata"), iconButton("add", tr("Add an entry"), editor({})));
        addList(entries.size(), [&](std::size_t i) {
            const auto& [key, value] = entries[i];
            const QString label = toQString(key);
            const QString start = toQString(std::string_view(value).substr(0, 200)).simplified();
            addRow(
                "metadata." + label, {}, new Link(label, start, editor(key)),
                iconButton("remove", tr("Remove %1").arg(label), [this, key] { apply(SetMetadata{.remove = {key}}); }));
        });
    }

    JobRunner m_counter;
};

} // namespace

QWidget* createModelForm(const FormContext& context) {
    return new ModelForm(context);
}

} // namespace netsmith
