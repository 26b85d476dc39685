#pragma once

#include "core/providers/Http.h"

namespace paddock {

// One HTTP/1.1 request and its response, redirects aside.
//
// QNetworkAccessManager is not used: it leaves Nagle's algorithm on and passes a body between threads in
// 16 KiB pieces, so each request larger than that waits 40 ms. It also repeats a POST by itself.
Task<Result<HttpResponse>> transfer(HttpRequest request, Cancel cancel);

} // namespace paddock
