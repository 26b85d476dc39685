#pragma once

#include "ui/code/Latest.h"

#include <QWidget>

namespace paddock {

// An image, shrunk to fit, on a chequerboard that shows where it is transparent.
class ImageView : public QWidget {
public:
    void setImage(const QImage &image);

protected:
    void paintEvent(QPaintEvent *event) override;

private:
    QImage m_image;
    QImage m_fitted; // the painter's own scaling makes small print ragged
    QSize m_fitting;
    Latest m_work;
};

} // namespace paddock
