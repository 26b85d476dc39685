set(PADDOCK_SANITIZERS "" CACHE STRING "Value for -fsanitize, such as address,undefined")

include_directories(${PROJECT_SOURCE_DIR})
add_compile_options(-Wall -Wextra -Werror -Wno-missing-field-initializers
                    -ffunction-sections -fvisibility=hidden -fvisibility-inlines-hidden)
add_link_options(LINKER:--as-needed LINKER:--gc-sections)
# Lets ccache reuse a precompiled header.
add_compile_options("$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>")

# Lists the C++ files below the given folders.
function(paddock_sources variable)
    set(found)
    foreach(folder IN LISTS ARGN)
        file(GLOB_RECURSE files CONFIGURE_DEPENDS ${folder}/*.cpp ${folder}/*.h)
        list(APPEND found ${files})
    endforeach()
    set(${variable} ${found} PARENT_SCOPE)
endfunction()

# Sets up a target that uses Qt. The static helpers stay out of this: sanitizers cannot link statically.
function(paddock_qt_target target)
    set_target_properties(${target} PROPERTIES AUTOMOC ON AUTOGEN_ORIGIN_DEPENDS OFF)
    if(PADDOCK_SANITIZERS)
        target_compile_options(${target} PRIVATE -fsanitize=${PADDOCK_SANITIZERS} -fno-sanitize-recover=all
                                                 -fno-sanitize=vptr,function -gline-tables-only)
        target_link_options(${target} PRIVATE -fsanitize=${PADDOCK_SANITIZERS})
    endif()
endfunction()

# Embeds resources/<folder>/x as :/x.
function(paddock_resources target folder)
    set(base ${PROJECT_SOURCE_DIR}/resources/${folder})
    file(GLOB_RECURSE files CONFIGURE_DEPENDS ${base}/*)
    qt_add_resources(${target} ${folder}_resources PREFIX / BASE ${base} FILES ${files})
endfunction()

set(PADDOCK_CORE_HEADERS
    <algorithm> <functional> <memory> <optional> <stop_token> <vector>
    ${PROJECT_SOURCE_DIR}/base/Async.h ${PROJECT_SOURCE_DIR}/base/Result.h
    <QDateTime> <QDir> <QFile> <QFileInfo> <QHash> <QJsonArray> <QJsonDocument> <QJsonObject> <QMap>
    <QPointer> <QProcess> <QRegularExpression> <QSet> <QTimer> <QUrl>)
set(PADDOCK_WIDGET_HEADERS
    <QAction> <QApplication> <QBoxLayout> <QComboBox> <QDialog> <QKeyEvent> <QLabel> <QLineEdit> <QMenu>
    <QPainter> <QPlainTextEdit> <QPushButton> <QStyledItemDelegate> <QToolButton> <QTreeView>)
