include(GNUInstallDirs)

# The programs find each other in one folder; only `paddock` is on PATH.
install(TARGETS paddock paddock-gui paddock-guest paddock-script paddock-keyring DESTINATION lib/paddock/bin)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/generated)
file(CREATE_LINK ../lib/paddock/bin/paddock ${PROJECT_BINARY_DIR}/generated/paddock SYMBOLIC)
install(FILES ${PROJECT_BINARY_DIR}/generated/paddock TYPE BIN)

add_custom_command(TARGET paddock POST_BUILD
    COMMAND paddock --manual-page > ${PROJECT_BINARY_DIR}/generated/paddock.1
    COMMAND paddock --bash-completion > ${PROJECT_BINARY_DIR}/generated/paddock.bash)
install(FILES ${PROJECT_BINARY_DIR}/generated/paddock.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${PROJECT_BINARY_DIR}/generated/paddock.bash RENAME paddock
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)

set(packaging ${PROJECT_SOURCE_DIR}/packaging)
# Also in the build folder, since an error message sends the user to the one beside the program.
foreach(name paddock-apparmor paddock-apparmor.profile)
    configure_file(${packaging}/${name} ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${name} COPYONLY)
endforeach()
install(PROGRAMS ${packaging}/paddock-apparmor DESTINATION lib/paddock/bin)
install(FILES ${packaging}/paddock-apparmor.profile DESTINATION lib/paddock/bin)
install(FILES ${packaging}/paddock.desktop DESTINATION ${CMAKE_INSTALL_DATADIR}/applications)
install(FILES ${packaging}/paddock.svg DESTINATION ${CMAKE_INSTALL_DATADIR}/icons/hicolor/scalable/apps)
install(FILES ${packaging}/app.paddock.paddock.metainfo.xml DESTINATION ${CMAKE_INSTALL_DATADIR}/metainfo)

set(documentation ${CMAKE_INSTALL_DATADIR}/doc/paddock)
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${packaging}/debian/copyright DESTINATION ${documentation})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs ${PROJECT_SOURCE_DIR}/examples DESTINATION ${documentation}
        USE_SOURCE_PERMISSIONS)
