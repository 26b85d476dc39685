#pragma once

#include <QByteArrayList>

namespace paddock {

// Points the archive's libraries at its own fonts and keyboard data, on a system that has none.
// They can be told only by variables, which no program that Paddock starts must inherit.
class CarriedData {
public:
    // Before the QApplication is made.
    CarriedData();
    // After it.
    void finishLoading();

private:
    void offer(const char *variable, const QString &usualPlace, const QString &name);

    QByteArrayList m_variables;
};

} // namespace paddock
