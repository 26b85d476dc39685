#pragma once

#include <QByteArrayList>

namespace paddock {

// Fits the archive's libraries to this desktop, with its own fonts and keyboard data where the system has
// none. They can be told only by variables, which no program that Paddock starts must inherit.
class CarriedData {
public:
    // Before the QApplication is made.
    CarriedData();
    // After it.
    void finishLoading();

private:
    void offer(const char *variable, const QString &usualPlace, const QString &name);
    void lend(const char *variable, const QByteArray &value);

    QByteArrayList m_variables;
};

} // namespace paddock
