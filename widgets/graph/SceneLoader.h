#pragma once

#include "widgets/graph/Scene.h"

#include <QFrame>
#include <QThreadPool>
#include <QTimer>

#include <stop_token>

class QLabel;
class QProgressBar;
class QPushButton;

namespace netsmith {

/// Builds scenes on a worker thread; the latest request wins. It is also the banner that appears when one takes long,
/// fails or is cancelled.
class SceneLoader : public QFrame {
    Q_OBJECT

public:
    explicit SceneLoader(QWidget* parent);
    ~SceneLoader() override;

    void start(SceneRequest request);
    /// Drops the request without a signal.
    void stop();
    bool running() const { return m_running; }

signals:
    /// With null if the user cancelled or the work failed.
    void finished(const std::shared_ptr<const netsmith::Scene>& scene);

private:
    void run();
    void cancel();
    void giveUp(const QString& reason);

    SceneRequest m_request;
    bool m_running = false;
    std::stop_source m_stop;
    QTimer m_patience;
    QLabel* m_label;
    QProgressBar* m_bar;
    QPushButton* m_button;
    QThreadPool m_pool;
};

} // namespace netsmith
