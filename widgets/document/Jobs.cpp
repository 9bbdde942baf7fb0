#include "widgets/document/Jobs.h"

#include "widgets/common/Text.h"

#include <QPointer>

#include <utility>

namespace netsmith {
namespace {

/// Enough that a short job never waits behind long ones.
constexpr int maxThreads = 16;
constexpr int tickMs = 100;
constexpr std::size_t maxPastJobs = 100;

std::optional<Error> attempt(const std::function<void(Progress&)>& work, Job& job) {
    try {
        job.check();
        work(job);
    } catch (const Cancelled&) {
        job.cancel();
    } catch (const Error& error) {
        return error;
    } catch (const std::bad_alloc&) {
        return Error(msg("There is not enough memory."));
    } catch (const std::exception& error) {
        return Error(Message::literal(error.what()));
    }
    return std::nullopt;
}

} // namespace

Job::Job(QString title) : m_title(std::move(title)) {
    m_clock.start();
}

Job::Stage Job::stage() const {
    const std::scoped_lock lock(m_mutex);
    return m_stage;
}

void Job::show(const Message& stage, std::int64_t done, std::int64_t total) {
    const std::scoped_lock lock(m_mutex);
    m_stage = {stage, done, total};
}

Jobs::Jobs() {
    m_pool.setMaxThreadCount(maxThreads);
    m_ticker.setInterval(tickMs);
    connect(&m_ticker, &QTimer::timeout, this, &Jobs::progressed);
}

Jobs::~Jobs() {
    for (const auto& job : m_running)
        job->cancel();
    m_pool.waitForDone();
}

void Jobs::launch(const std::shared_ptr<Job>& job, std::function<void(Progress&)> work, Ending ending) {
    m_running.push_back(job);
    if (!m_ticker.isActive()) m_ticker.start();
    m_pool.start([this, job, work = std::move(work), ending = std::move(ending)]() mutable {
        auto report = [this, job, error = attempt(work, *job), ending = std::move(ending)] {
            end(job, error);
            ending(error);
            emit progressed();
        };
        QMetaObject::invokeMethod(this, std::move(report), Qt::QueuedConnection);
    });
}

void Jobs::end(const std::shared_ptr<Job>& job, const std::optional<Error>& error) {
    job->m_finalMs = job->elapsedMs();
    job->m_state = error ? Job::State::Failed : Job::State::Done;
    if (job->cancelled()) job->m_state = Job::State::Cancelled;
    if (error) job->m_error = toQString(error->message());
    std::erase(m_running, job);
    if (idle()) m_ticker.stop();
    if (job->noticeable() || job->state() == Job::State::Failed) m_past.insert(m_past.begin(), job);
    if (m_past.size() > maxPastJobs) m_past.pop_back();
}

JobRunner::JobRunner(Jobs& jobs, Errors errors) : m_jobs(jobs), m_errors(errors) {}

JobRunner::~JobRunner() {
    if (m_job) m_job->cancel();
}

void JobRunner::cancel() {
    if (!m_job) return;
    std::exchange(m_job, nullptr)->cancel();
    emit runningChanged(false);
    emit cancelled();
}

void JobRunner::launch(const QString& title, std::function<void(Progress&)> work, std::function<void()> done) {
    const std::shared_ptr<Job> overtaken = std::exchange(m_job, std::make_shared<Job>(title));
    if (overtaken) overtaken->cancel();
    m_jobs.launch(m_job, std::move(work),
                  [self = QPointer(this), job = m_job, done = std::move(done)](const std::optional<Error>& error) {
                      if (self && self->m_job == job) self->finish(error, done);
                  });
    if (!overtaken) emit runningChanged(true);
}

void JobRunner::finish(const std::optional<Error>& error, const std::function<void()>& done) {
    const std::shared_ptr<Job> job = std::exchange(m_job, nullptr);
    emit runningChanged(false);
    if (job->cancelled()) {
        emit cancelled();
    } else if (error) {
        if (m_errors == Errors::InWindow) emit m_jobs.failed(job->title(), job->error(), error->node());
        emit failed(job->error(), error->node());
    } else {
        done();
    }
}

} // namespace netsmith
