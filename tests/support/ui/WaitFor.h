#pragma once

#include "tests/support/sandbox/Check.h"

// QTRY_COMPARE for a loaded machine.
#define WAIT_EQUAL(actual, expected)                                                                         \
    do {                                                                                                     \
        (void)QTest::qWaitFor([&] { return (actual) == (expected); }, paddock::test::patienceMs);            \
        QCOMPARE(actual, expected);                                                                          \
    } while (false)

#define WAIT_CONTAINS(text, part)                                                                            \
    do {                                                                                                     \
        (void)QTest::qWaitFor([&] { return (text).contains(part); }, paddock::test::patienceMs);             \
        QVERIFY_CONTAINS(text, part);                                                                        \
    } while (false)
