# Lets Paddock make user namespaces, for bubblewrap and for Chromium's sandbox, where AppArmor restricts them.
# It confines nothing. The programs that Paddock starts inherit it; a bubblewrap started by others does not.
abi <abi/4.0>,
include <tunables/global>

profile paddock "/usr/lib/paddock/bin/paddock{,-gui}" flags=(unconfined) {
  userns,

  include if exists <local/paddock>
}
