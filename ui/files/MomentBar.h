#pragma once

#include <QWidget>

namespace paddock {

class FileSource;

// Says which past moment the files are from, with the way back to the present. Hidden otherwise.
class MomentBar : public QWidget {
public:
    explicit MomentBar(FileSource &source);

protected:
    void paintEvent(QPaintEvent *event) override;
};

} // namespace paddock
