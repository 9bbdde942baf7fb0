#include "tests/support/Suite.h"

#include <QDebug>

#include <map>

namespace netsmith::test {
namespace {

std::map<QString, SuiteFactory>& suites() {
    static std::map<QString, SuiteFactory> all;
    return all;
}

} // namespace

bool registerSuite(const char* name, SuiteFactory factory) noexcept {
    return suites().emplace(name, factory).second;
}

int runSuites(int argc, char** argv) {
    QStringList arguments(argv, argv + argc);
    const QString chosen = arguments.size() > 1 && !arguments[1].startsWith('-') ? arguments.takeAt(1) : QString();
    if (!chosen.isEmpty() && !suites().contains(chosen)) {
        qCritical() << "There is no suite" << chosen;
        return 2;
    }
    QStringList failed;
    for (const auto& [name, create] : suites())
        if ((chosen.isEmpty() || chosen == name) && QTest::qExec(create().get(), arguments) != 0) failed << name;
    if (!failed.isEmpty()) qCritical() << "Failed suites:" << failed;
    return failed.isEmpty() ? 0 : 1;
}

} // namespace netsmith::test
