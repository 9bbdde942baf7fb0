#pragma once

#include <QObject>
#include <QTest>

#include <functional>
#include <memory>

namespace netsmith::test {

using SuiteFactory = std::unique_ptr<QObject> (*)();

bool registerSuite(const char* name, SuiteFactory factory) noexcept;

/// Runs the suite that the first argument names, or else all of them. Other arguments go to Qt Test.
int runSuites(int argc, char** argv);

} // namespace netsmith::test

/// Goes after a suite's class, before the include of its moc file.
#define NETSMITH_SUITE(Suite)                                                                                          \
    [[maybe_unused]] const bool registered##Suite =                                                                    \
        netsmith::test::registerSuite(#Suite, []() -> std::unique_ptr<QObject> { return std::make_unique<Suite>(); });
