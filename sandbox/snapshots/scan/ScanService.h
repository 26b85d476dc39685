#pragma once

#include <string>

namespace paddock::scan {

// Scans, watches and restores the folder for the host at the other end of a stream socket. It blocks until
// the host closes the socket, so call it on a thread or in a process of its own. The caller closes `socket`,
// and ignores SIGPIPE.
void serveWorkspace(const std::string &folder, int socket);

} // namespace paddock::scan
