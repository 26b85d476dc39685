#pragma once

#include "core/net/Http.h"

namespace paddock {

// One request and its response, by libcurl on this thread's event loop. It follows no redirect.
Task<Result<HttpResponse>> transfer(HttpRequest request, Cancel cancel);

} // namespace paddock
