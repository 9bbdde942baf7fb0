#include "app/gui/Launch.h"
#include "backends/StandardBackends.h"

#include <QApplication>

int main(int argc, char** argv) {
    const QApplication application(argc, argv);
    return netsmith::launch(netsmith::standardBackends());
}
