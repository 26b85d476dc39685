#pragma once

// What the guest does for a pod, besides running its commands.
namespace paddock::guest {

// Keeps the current folder in step with another copy; see protocol/Mirror.h. The copy at home is the one that
// counts: it takes in only whole sets of changes, and keeps its own version of a file that both have changed.
// The other starts empty.
int serveMirror(bool isHome);

// Reads the node's address and a number of seconds, and tries to reach the node and the cluster's services
// until each has been silent for that long, or still answers after it. Prints a line for each: node, api or
// dns, and then answers, silent or unroutable.
int probeNetwork();

// From now on, this process and its descendants can make only Unix sockets.
bool goOffline();

} // namespace paddock::guest
