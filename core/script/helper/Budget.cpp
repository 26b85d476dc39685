#include "core/script/helper/Budget.h"

#include <csignal>
#include <cstdlib>
#include <malloc.h>
#include <quickjs/quickjs.h>
#include <string>
#include <sys/time.h>
#include <unistd.h>

namespace paddock {

namespace {

constexpr size_t stackBytes = 2 << 20;
constexpr size_t graceBytes = 2 << 20;
constexpr suseconds_t graceMicroseconds = 200'000;
constexpr size_t blockOverhead = 8;

volatile sig_atomic_t overBudget = 0;

void writeAll(std::string_view text)
{
    while (!text.empty()) {
        const ssize_t written = write(STDOUT_FILENO, text.data(), text.size());
        if (written <= 0)
            _exit(1);
        text.remove_prefix(written);
    }
}

// The leading newline ends a message that the signal cut short.
void exceed(std::string_view notice)
{
    if (overBudget)
        _exit(1);
    overBudget = 1;
    writeAll(notice);
}

size_t costOf(const void *block)
{
    return block ? malloc_usable_size(const_cast<void *>(block)) + blockOverhead : 0;
}

void release(JSMallocState *state, void *block)
{
    state->malloc_size -= costOf(block);
    free(block);
}

void *resize(JSMallocState *state, void *block, size_t size)
{
    if (size == 0) {
        release(state, block);
        return nullptr;
    }
    const size_t others = state->malloc_size - costOf(block);
    if (size > state->malloc_limit || others + size > state->malloc_limit) {
        exceed("\nmemory\n");
        state->malloc_limit += graceBytes;
        return nullptr;
    }
    void *resized = realloc(block, size);
    if (resized)
        state->malloc_size = others + costOf(resized);
    return resized;
}

} // namespace

void sendLine(std::string_view text)
{
    writeAll(std::string(text) + '\n');
}

JSRuntime *newBudgetedRuntime(size_t memoryBytes)
{
    static const JSMallocFunctions allocator{
        [](JSMallocState *state, size_t size) { return resize(state, nullptr, size ? size : 1); }, release,
        resize, [](const void *block) { return malloc_usable_size(const_cast<void *>(block)); }};
    signal(SIGPROF, [](int) { exceed("\ncpu\n"); });

    JSRuntime *runtime = JS_NewRuntime2(&allocator, nullptr);
    JS_SetMemoryLimit(runtime, memoryBytes);
    JS_SetMaxStackSize(runtime, stackBytes);
    JS_SetInterruptHandler(runtime, [](JSRuntime *, void *) -> int { return overBudget; }, nullptr);
    return runtime;
}

void setCpuBudget(long milliseconds)
{
    const itimerval timer{.it_interval = {0, graceMicroseconds},
                          .it_value = {milliseconds / 1000, milliseconds % 1000 * 1000}};
    setitimer(ITIMER_PROF, &timer, nullptr);
}

} // namespace paddock
