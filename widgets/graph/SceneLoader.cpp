#include "widgets/graph/SceneLoader.h"

#include "widgets/common/Text.h"

#include <QHBoxLayout>
#include <QLabel>
#include <QProgressBar>
#include <QPushButton>

#include <utility>

namespace netsmith {
namespace {

constexpr int patienceMs = 400;

class Stoppable final : public Progress {
public:
    explicit Stoppable(std::stop_token token) : m_token(std::move(token)) {}
    bool cancelled() const override { return m_token.stop_requested(); }

private:
    std::stop_token m_token;
};

} // namespace

SceneLoader::SceneLoader(QWidget* parent)
    : QFrame(parent), m_label(plainLabel()), m_bar(new QProgressBar), m_button(new QPushButton) {
    setObjectName("layoutBanner");
    auto* row = new QHBoxLayout(this);
    row->addWidget(m_label, 1);
    row->addWidget(m_bar);
    row->addWidget(m_button);
    m_bar->setRange(0, 0);
    hide();

    // One lasting thread, since Qt loads fonts anew for each.
    m_pool.setMaxThreadCount(1);
    m_pool.setExpiryTimeout(-1);
    m_patience.setSingleShot(true);
    connect(&m_patience, &QTimer::timeout, this, &QWidget::show);
    connect(m_button, &QPushButton::clicked, this,
            [this] { m_running ? giveUp(tr("The layout was cancelled.")) : run(); });
}

SceneLoader::~SceneLoader() {
    m_stop.request_stop();
    m_pool.waitForDone();
}

void SceneLoader::start(SceneRequest request) {
    m_request = std::move(request);
    run();
}

void SceneLoader::stop() {
    cancel();
    m_request = {};
    hide();
}

void SceneLoader::run() {
    cancel();
    m_running = true;
    m_label->setText(tr("Laying out the graph…"));
    m_button->setText(tr("Cancel"));
    m_bar->show();
    m_patience.start(patienceMs);
    m_pool.start([this, request = m_request, token = m_stop.get_token()] {
        std::shared_ptr<const Scene> scene;
        QString failure;
        try {
            Stoppable progress(token);
            progress.check();
            scene = std::make_shared<const Scene>(request, progress);
        } catch (const std::exception& error) {
            failure = QString::fromUtf8(error.what());
        }
        QMetaObject::invokeMethod(this, [this, scene, failure, token] {
            if (token.stop_requested()) return;
            if (!scene) return giveUp(tr("The graph could not be laid out: %1").arg(failure));
            stop();
            emit finished(scene);
        });
    });
}

void SceneLoader::cancel() {
    std::exchange(m_stop, {}).request_stop();
    m_running = false;
    m_patience.stop();
}

void SceneLoader::giveUp(const QString& reason) {
    cancel();
    m_label->setText(reason);
    m_button->setText(tr("Try Again"));
    m_bar->hide();
    show();
    emit finished(nullptr);
}

} // namespace netsmith
