#pragma once

#include "ui/workbench/Frame.h"

#include <QWidget>

namespace paddock {

// The notes above the centre tabs.
class Banners : public QWidget {
public:
    Banners();

    void add(const Banner &banner);
    void remove(const QString &id);
    void clear();

private:
    QHash<QString, QWidget *> m_shown;
};

} // namespace paddock
