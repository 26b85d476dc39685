#pragma once

#include "base/Result.h"

#include <QUrl>

namespace paddock {

// A file of the workspace, or a page of a server on the sandbox's loopback.
struct PreviewTarget {
    int port = 0; // 0 for a file
    QUrl page;    // without scheme and host

    // Takes "site/index.html", "3000", ":3000/docs" or "http://localhost:3000/docs".
    static Result<PreviewTarget> parse(const QString &address, const QString &workspace);
    QString address() const;
};

bool isLoopbackName(const QString &host);

} // namespace paddock
