#pragma once

#include "core/Error.h"

#include <cstdint>

namespace netsmith {

/// How long work reports and learns that it should stop. The base class does neither.
class Progress {
public:
    virtual ~Progress() = default;

    /// For callers that do not watch.
    static Progress& none() {
        static Progress silent;
        return silent;
    }

    /// Throws `Cancelled` if the work should stop. Cheap, and safe from any thread.
    void check() const {
        if (cancelled()) throw Cancelled();
    }

    /// Reports, then checks. A `total` of 0 means that the length of the stage is unknown.
    void report(const Message& stage, std::int64_t done = 0, std::int64_t total = 0) {
        show(stage, done, total);
        check();
    }

    virtual bool cancelled() const { return false; }

protected:
    virtual void show(const Message& /*stage*/, std::int64_t /*done*/, std::int64_t /*total*/) {}
};

} // namespace netsmith
