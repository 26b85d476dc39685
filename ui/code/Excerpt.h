#pragma once

#include "base/Json.h"

namespace paddock {

// Some lines of a file.
struct Excerpt {
    QString path;  // empty for lines that are of no file
    int first = 0; // from 1
    int last = 0;
    bool isOld = false; // they are numbered as before a change that removed them
    QString text;

    // Such as "src/main.py:3-5".
    QString place() const
    {
        return path + ':' + QString::number(first) +
               (last > first ? '-' + QString::number(last) : QString()) + (isOld ? " (removed)" : "");
    }
    bool operator==(const Excerpt &) const = default;
    PADDOCK_FIELDS(path, first, last, isOld, text)
};

} // namespace paddock
