#pragma once

namespace paddock::warden {

// Answers Paddock's requests on the standard streams, one after another, until they end.
int serveStandardStreams();

} // namespace paddock::warden
