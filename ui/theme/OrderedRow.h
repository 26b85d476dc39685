#pragma once

#include <QBoxLayout>

namespace paddock {

// A row that several owners add to, each saying where its widget belongs.
class OrderedRow : public QHBoxLayout {
public:
    void addInOrder(QWidget *widget, int order, int stretch = 0)
    {
        const auto index = std::ranges::upper_bound(m_orders, order) - m_orders.begin();
        m_orders.insert(index, order);
        insertWidget(index, widget, stretch);
    }

private:
    QList<int> m_orders;
};

} // namespace paddock
