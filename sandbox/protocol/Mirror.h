#pragma once

#include <cstddef>

// How the host talks to `paddock-guest --mirror`, of which one runs in each of two copies of a workspace. A
// message is its length in 8 bytes, one of these letters, and the rest. The host passes batches on without
// reading them.
namespace paddock::wire::mirror {

constexpr int lengthBytes = 8;
constexpr size_t batchBytes = 2 << 20;
constexpr size_t maxMessageBytes = 2 * batchBytes;

// Requests
constexpr char listChanges = 'c'; // since the last, and give the first batch of them
constexpr char nextBatch = 'n';
// A batch, as a reply and as a request to take it in. The reply to the last of those has notes for a person.
constexpr char batch = 'b';
constexpr char lastBatch = 'l';
constexpr char failure = 'f';

} // namespace paddock::wire::mirror
