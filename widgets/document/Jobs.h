#pragma once

#include "core/Progress.h"

#include <QElapsedTimer>
#include <QObject>
#include <QThreadPool>
#include <QTimer>

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>

namespace netsmith {

/// One piece of work off the GUI thread, as the user sees it.
class Job final : public Progress {
public:
    enum class State : std::uint8_t { Running, Done, Cancelled, Failed };

    struct Stage {
        Message name;
        std::int64_t done = 0;
        /// 0 if the length is unknown.
        std::int64_t total = 0;
    };

    explicit Job(QString title);

    const QString& title() const { return m_title; }
    State state() const { return m_state; }
    Stage stage() const;
    /// Why it failed.
    const QString& error() const { return m_error; }
    qint64 elapsedMs() const { return m_state == State::Running ? m_clock.elapsed() : m_finalMs; }

    /// Whether it has run long enough to be shown. Shorter jobs would only flicker.
    bool noticeable() const { return elapsedMs() >= 200; }

    void cancel() { m_cancelled = true; }
    bool cancelled() const override { return m_cancelled; }

private:
    friend class Jobs;

    void show(const Message& stage, std::int64_t done, std::int64_t total) override;

    QString m_title;
    State m_state = State::Running;
    QString m_error;
    QElapsedTimer m_clock;
    qint64 m_finalMs = 0;
    std::atomic<bool> m_cancelled = false;
    mutable std::mutex m_mutex;
    Stage m_stage;
};

/// All the background work of a document. Work is started through a `JobRunner`.
class Jobs : public QObject {
    Q_OBJECT

public:
    Jobs();
    /// Cancels what still runs, and waits for it.
    ~Jobs() override;

    /// Oldest first.
    const std::vector<std::shared_ptr<Job>>& running() const { return m_running; }
    /// The latest that failed or were noticeable, newest first.
    const std::vector<std::shared_ptr<Job>>& past() const { return m_past; }
    bool idle() const { return m_running.empty(); }

signals:
    /// Several times a second while anything runs, and whenever a job ends.
    void progressed();
    /// A failure that its runner leaves to the window to show.
    void failed(const QString& title, const QString& message, netsmith::NodeId node);

private:
    friend class JobRunner;

    using Ending = std::function<void(const std::optional<Error>&)>;

    void launch(const std::shared_ptr<Job>& job, std::function<void(Progress&)> work, Ending ending);
    void end(const std::shared_ptr<Job>& job, const std::optional<Error>& error);

    std::vector<std::shared_ptr<Job>> m_running;
    std::vector<std::shared_ptr<Job>> m_past;
    QTimer m_ticker;
    QThreadPool m_pool;
};

/// Runs one kind of work, of which the latest request wins. Keep it as a member: when it goes, its job is cancelled.
///
///     m_runner.start(tr("Profiling"), [snapshot = m_document.snapshot()](Progress& progress) { return ...; },
///                    [this](Profile profile) { show(profile); });
class JobRunner : public QObject {
    Q_OBJECT

public:
    /// Who shows a failure: the window's banner, or whoever listens to `failed`.
    enum class Errors : std::uint8_t { InWindow, ByOwner };

    explicit JobRunner(Jobs& jobs, Errors errors = Errors::InWindow);
    ~JobRunner() override;

    /// Calls `work(Progress&)` on another thread: it must own all that it reads, and never capture a widget.
    /// Calls `done` with its result on the GUI thread, unless it failed, was cancelled or was overtaken.
    /// An overtaken job may still be running when the next one starts.
    template <class Work, class Done>
    void start(const QString& title, Work work, Done done) {
        const auto result = std::make_shared<std::optional<std::invoke_result_t<Work&, Progress&>>>();
        launch(
            title, [result, work = std::move(work)](Progress& progress) mutable { result->emplace(work(progress)); },
            [result, done = std::move(done)]() mutable { done(std::move(**result)); });
    }

    void cancel();
    bool running() const { return m_job != nullptr; }
    /// Null unless it is running.
    const std::shared_ptr<Job>& job() const { return m_job; }
    Jobs& jobs() const { return m_jobs; }

signals:
    /// With false, this comes before `done`, `failed` or `cancelled`.
    void runningChanged(bool running);
    void failed(const QString& message, netsmith::NodeId node);
    /// By `cancel` or by the user; not when a newer request overtakes it.
    void cancelled();

private:
    void launch(const QString& title, std::function<void(Progress&)> work, std::function<void()> done);
    void finish(const std::optional<Error>& error, const std::function<void()>& done);

    Jobs& m_jobs;
    Errors m_errors;
    std::shared_ptr<Job> m_job;
};

} // namespace netsmith
